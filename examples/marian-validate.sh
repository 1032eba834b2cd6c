#!/bin/bash
# For Marian's --valid-script-path, which calls it with --valid-script-args and then the file of translations:
#   marian-validate.sh REFERENCE... TRANSLATIONS
# Marian reads one number and would take JSON as 0, hence -b. Add -l or -m as needed.
labdep score "${@:1:$#-1}" -i "${@: -1}" -b -w 4
