#!/bin/sh
# Usage: go_table_seeds.sh FIXTURES FOLDER
set -eu
cp "$1"/go/table-??? "$2"
