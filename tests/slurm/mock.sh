#!/bin/sh
# Stands in for sbatch, squeue, scancel and scontrol, by the name under which it is called.
#
# cosym runs in $ROOT/login and the elements in $ROOT/node, which is a link to it unless a test wants
# a slow disk. A test makes trouble by defining the hooks below anew in $ROOT/hooks.sh.

before_sbatch() { :; }
before_squeue() { :; }
before_scancel() { :; }
before_scontrol() { :; }
before_array() { :; }
after_array() { :; }
submit() { accept && echo "$id"; }

# fail MESSAGE...: ends as Slurm's programs do.
fail() {
    for message; do echo "$program: error: $message" >&2; done
    exit 1
}

time_out() { fail "Socket timed out on send/recv operation"; }

# show FROM TO TEST...: the files of one machine that pass find's tests appear on the other.
show() (
    cd "$ROOT/$1" && to=$ROOT/$2 && shift 2
    find . -type f "$@" | while read -r file; do
        cmp -s "$file" "$to/$file" && continue
        mkdir -p "$(dirname "$to/$file")"
        cp "$file" "$to/arriving" && mv "$to/arriving" "$to/$file"
    done
)

run_element() {
    SLURM_ARRAY_JOB_ID=$id SLURM_ARRAY_TASK_ID=$1 sh "$script" &
    echo $! >"$ROOT/pids/${id}_$1"
    if wait $!; then state=COMPLETED; else state=FAILED; fi
    cat "$ROOT"/node/out/.cosym-tasks/*/"${id}_$1.out" >>"$ROOT/printed"
    rm "$ROOT/pids/${id}_$1"
    set_state "$1" "${final_state:-$state}"
}

set_state() {
    echo "$id|$2|None" >"$ROOT/state-${id}_$1"
    mv "$ROOT/state-${id}_$1" "$ROOT/jobs/${id}_$1"
}

accept() {
    id=$((100 + call))
    echo "$size" >>"$ROOT/accepted"
    elements=$(seq 0 $((size - 1)))
    for element in $elements; do set_state "$element" RUNNING; done
    (
        before_array
        (
            for element in $elements; do run_element "$element" & done
            wait
        )
        after_array
    ) >/dev/null 2>&1 &
}

program=$(basename "$0")
echo "$*" >>"$ROOT/$program.calls"
call=$(wc -l <"$ROOT/$program.calls")
selected='*'
for word; do
    case $word in
    --array=0-*) size=$((${word#*=0-} + 1)) ;;
    --clusters=*) cluster=${word#*=} ;;
    [0-9]*) selected=$word ;;
    esac
done
. "$ROOT/hooks.sh"
"before_$program"

case $program in
sbatch)
    script=$ROOT/script-$call
    sed "s|$ROOT/login|$ROOT/node|g; ${script_edit:-}" >"$script"
    submit
    ;;
squeue) cat "$ROOT"/jobs/* 2>/dev/null ;;
scancel) cat "$ROOT"/pids/${selected}_* 2>/dev/null | xargs -r kill 2>/dev/null ;;
esac
exit 0
