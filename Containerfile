# svmlab's commands and JupyterLab on Linux, for grading on a Mac or on Windows. docs/laptop.md has the steps.
FROM python:3.14-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --only-binary :all: -c /source/constraints.txt "/source[lab]"

# Any user id can run the image, also one that has no account in it.
ENV HOME=/home/instructor USER=instructor SHELL=/bin/bash
RUN install -d -m 1777 /home/instructor

WORKDIR /course
EXPOSE 8888
# JupyterLab requires its token. Publish the port on 127.0.0.1 only.
CMD ["jupyter", "lab", "--ip=0.0.0.0", "--port=8888", "--no-browser", "--allow-root"]
