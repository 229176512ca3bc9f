# `list cpus 0-1,3` gives the CPUs of a node's ranks 0, 1 and 3, and `list cores 0-1,3` their cores.
topology=$(lscpu -p=SOCKET,CORE,CPU)
list() {
    echo "$topology" | sort -t, -k1,1n -k2,2n -k3,3n |
        awk -F, -v what="$1" -v places="$2" -v ranks="$ranks_per_node" -v each="${CORES_PER_RANK:-0}" '
        /^#/ { next }
        !(($1, $2) in number) { number[$1, $2] = cores++ }
        { cpus[number[$1, $2]] = cpus[number[$1, $2]] "," $3 }
        END {
            if (each < 1) each = int(cores / ranks)
            # With more ranks than cores, each has the CPU of its own number.
            if (each < 1) { each = 1; what = "cores" }
            else if (each * ranks > cores) { print "the node has only " cores " cores" > "/dev/stderr"; exit 2 }
            ranges = split(places, range, ",")
            for (at = 1; at <= ranges; at++) {
                ends = split(range[at], end, "-")
                for (core = end[1] * each; core < (end[ends] + 1) * each; core++)
                    all = all (what == "cores" ? "," core : cpus[core])
            }
            print substr(all, 2)
        }'
}
