name: psym
description: Symbolize profiles, check how many frames got a name, and put the report in the job summary

inputs:
  profiles:
    description: Profiles, as one path or glob on each line. ** matches any depth
    required: true
  binary-path:
    description: Directories and files that hold the binaries and their debug files, one on each line
  store:
    description: A directory that `psym store add` has filled
  min-coverage:
    description: Fail if a profile has a lower percentage of named frames
  require:
    description: Fail unless the binaries that match got source lines. One glob on each line
  output-dir:
    description: Where the symbolized profiles go
    default: symbolized
  psym:
    description: A psym executable to use. Without it psym is built, which needs Debian or Ubuntu

runs:
  using: composite
  steps:
    - name: Build psym
      if: inputs.psym == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/dev" build'
    - name: Symbolize
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh"'
      env:
        INPUT_PROFILES: ${{ inputs.profiles }}
        INPUT_BINARY_PATH: ${{ inputs.binary-path }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_MIN_COVERAGE: ${{ inputs.min-coverage }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_OUTPUT_DIR: ${{ inputs.output-dir }}
        INPUT_PSYM: ${{ inputs.psym }}
