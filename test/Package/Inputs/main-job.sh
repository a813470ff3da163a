#!/bin/sh
# main-job.sh PREFIX: compiles and runs the digit classifier with the programs and
# the files under PREFIX alone, and fails unless it sees the 7.

set -eu
examples=$1/share/doc/convc/examples
"$1/bin/convc" compile "$examples/digits.onnx" -o digits.plan
"$1/bin/convc-run" digits.plan --input "$examples/digit.npy" | tee result.txt
grep -F '[7] 0.9797' result.txt
