#!/bin/sh
# The command, as run.sh gives it to the tests. After exec, their signals reach tiny.exe.
unset TMPDIR # the tests have their own, but Wine must find the server that run.sh has started
exec wine "$TINY_EXE" "$@"
