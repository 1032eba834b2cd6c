#!/bin/bash
# For Marian's --valid-script-path, which calls it with --valid-script-args and then the file of translations:
#   marian-validate.sh REFERENCE... TRANSLATIONS
# The sed joins BPE pieces. Marian reads one number and would take JSON as 0, hence -b. Add -l or -m as needed.
sed -E 's/@@( |$)//g' "${@: -1}" | labdep score "${@:1:$#-1}" -b -w 4
