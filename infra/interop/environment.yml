# The programs that `make lint` and `make interop` use. `.ci/tools` installs
# them in .tools/env.
channels:
  - conda-forge
dependencies:
  - antlr4-python3-runtime=4.13.2 # moto's Step Functions engine
  - boto3=1.43.107
  - cfn-lint=1.47.1
  - duckdb-cli=1.5.1
  - flask-cors=6.0.2 # moto's server
  - golangci-lint=2.12.2
  - jsonpath-ng=1.8.0 # moto's Step Functions engine
  - moto=5.1.22
  - nodejs=24.16.0
  - python=3.12
