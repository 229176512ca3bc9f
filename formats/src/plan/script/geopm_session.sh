# GEOPM takes back what a session wrote when its leader ends, and lets only one session write at a time.
if [ $# -gt 0 ]; then
    [ "${OMPI_COMM_WORLD_LOCAL_RANK:-${MPI_LOCALRANKID:-${SLURM_LOCALID:-0}}}" != 0 ] || sh -ec "$writes"
    exec "$@"
fi
[ -n "$writes" ] || exit 0
[ -z "${SLURM_STEP_ID:-}" ] || echo "Slurm undoes this when the step ends: give the script the program to run." >&2
said=$(setsid sh -ec "$writes"' echo "To undo it: kill $$"; exec sleep infinity >/dev/null 2>&1' </dev/null &)
echo "$said"
case $said in *"To undo it"*) ;; *) exit 1 ;; esac
