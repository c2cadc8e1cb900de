# The cell's first process. When it ends, the kernel ends all the others. Descriptor 3 leads to the host, which
# watches the cell through 5 and 6.
exec 4>&2 2>/dev/null 5</proc 6</dev/shm
echo ready >&3 || exit
(exec "$@" 2>&4 3>&- 4>&- 5<&- 6<&-)
code=$?
exec <&- >&- 4>&-
# A `tee` or a `sort` at the end of a redirection needs a moment to finish.
for pause in 0.002 0.008 0.02 0.05 0.1 0.1 0.1 0.1; do
  kill -0 -1 || { echo "ended $code" >&3 && exit; }
  /bin/sleep $pause
done
# The host puts back the files that the others are writing, and then ends the cell.
echo "left $code" >&3
read -r _ <&3
