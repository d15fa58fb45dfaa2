"""Jupyter's settings under `svmlab lab` and on the hub. They apply to nbgrader's Validate too."""

c = get_config()
# Without this, anyone on the same machine can read a kernel's code and output.
c.KernelManager.transport_encryption = "auto"
