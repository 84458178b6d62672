#!/bin/sh
# The command, as run.sh gives it to the tests. After exec, their signals reach tiny.exe.
exec wine "$TINY_EXE" "$@"
