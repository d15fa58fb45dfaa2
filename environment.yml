# In a clone:  conda env create -f environment.yml,  conda activate svmlab,  svmlab lab
name: svmlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.12,<3.15
  - cvxopt>=1.3
  - ipykernel>=7.3
  - ipywidgets>=8.1
  - jupyter_client>=8.9
  - jupyter_server>=2.20
  - jupyterlab>=4.4
  - matplotlib-base>=3.11
  - nbgrader>=0.9.5,<0.10
  - numpy>=2
  - pandas>=2.2
  - pygments>=2.15,!=3.0.*
  - scikit-learn>=1.6
  - scipy>=1.13
  - pip
  - pip:
      - .[lab]  # svmlab, and the rest of what pyproject.toml lists
