#!/usr/bin/env bash
# Rebuild a bundled parser and the models that depend on it: parsers.sh DATA WORK LANG
# WORK keeps the teacher's states (10 GB for English) and checkpoints, so a stopped run goes on where it was.
set -euo pipefail
data=$1 work=$2 lang=$3
recipes=$(dirname "$0")
trees=$data/treebanks judged=$data/judgements/train
mkdir -p "$work"
python "$recipes/parser_text.py" "$data" "$lang" "$work/$lang.txt"

if [ "$lang" = en ]; then
    python "$recipes/damage_rankings.py" "$data" "$work/damage.tsv" # with the parser that is about to be replaced
    options=(--teacher FacebookAI/roberta-base --embeddings sentence-transformers/all-MiniLM-L6-v2
        --pieces 34000 --epochs 14 --dev "$trees"/en_{ewt,gum_open}/dev.conllu.gz
        --judgements "$judged"/{wmt21-da,wmt22-da,wmt15-da,ted21-mqm,wmt13-rr}/*-en.tsv.gz "$work/damage.tsv")
else
    # The even segments are left for the SVM, and every fifth of wmt12-rr for testing.
    zcat "$judged/wmt12-rr/en-$lang.tsv.gz" | awk -F'\t' 'NR == 1 || ($2 % 2 && $2 % 5)' >"$work/wmt12-rr.$lang.tsv"
    options=(--teacher FacebookAI/xlm-roberta-base --judgements "$work/wmt12-rr.$lang.tsv")
    if [ "$lang" = de ]; then
        for set in wmt21-mqm ted21-mqm; do
            zcat "$judged/$set/en-de.tsv.gz" | awk -F'\t' 'NR == 1 || $1 % 2' >"$work/$set.de.tsv"
            options+=("$work/$set.de.tsv")
        done
        options+=(--embeddings sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --pieces 28000 --epochs 20)
    else
        options+=(--pieces 20000 --epochs 14)
    fi
fi
case $lang in
en) treebanks=("$trees"/en_ewt/train.conllu.gz "$trees"/en_gum_open/{train,test}.conllu.gz) ;;
de) treebanks=("$trees"/de_gsd/{dev,test}.conllu.gz) ;;
es)
    treebanks=("$trees"/es_{ancora,gsd}/{dev,test}.conllu.gz)
    options+=(--subtypes nsubj:pass,aux:pass,acl:relcl,expl:pv,expl:pass)
    ;;
fr) treebanks=("$trees"/fr_gsd/{dev,test}.conllu.gz "$trees"/fr_{rhapsodie,parisstories}/train.conllu.gz) ;;
esac

python -m labdep_fast train-parser "${treebanks[@]}" -l "$lang" -o "$recipes/../../labdep_fast/data/$lang.parser" \
    --work "$work" --text "$work/$lang.txt" "${options[@]}"
python "$recipes/default_model.py" "$data" "$lang"
if [ "$lang" = en ]; then
    python "$recipes/paper_models.py" "$data"
fi
