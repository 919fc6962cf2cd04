#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The emulator's RTIT registers must fault where hardware does. The guest prints the TAP.
set -euo pipefail

lab=$(dirname "$0")/..
folder=$("$lab/lab" dump "$lab/checks/registers.toml")
grep -E '^(1\.\.|ok |not ok )' "$folder/console.txt"
