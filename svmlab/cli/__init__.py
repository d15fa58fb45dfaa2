"""The command line, the student's workspace, and the start of JupyterLab on a laptop or a hub."""
