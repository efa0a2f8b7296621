# Leads the process group of a command that qa runs, and ends that command when qa asks or dies.
# Input: the command's process id; an empty line once that id is no longer its own; `stop`; `kill`.
# The end of input means that qa is gone.
trap '' HUP INT TERM

children() {
    if [ -e "/proc/$$/task/$$/children" ]; then
        found=
        for list in "/proc/$1/task/"*/children; do
            ids=
            read -r ids <"$list"
            found="$found $ids"
        done
    else
        found=$(pgrep -P "$1")
    fi
}

# Descendants may have moved to process groups of their own.
collect() {
    tree="$tree $1"
    children "$1"
    for child in $found; do collect "$child"; done
}

root= tree=
while read -r line && [ "$line" != stop ]; do root=$line; done
[ -z "$root" ] || collect "$root"
kill -TERM $tree 0
read -r line || sleep 1
kill -KILL $tree 0
