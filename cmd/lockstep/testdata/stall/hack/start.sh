#!/bin/sh
export STALL_IMAGE=example.com/counter:1
exec manager "$@"
