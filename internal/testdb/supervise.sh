# Runs one PostgreSQL server in the current folder; $1 is the folder of its
# programs. Each line on stdin is an order, answered by an exit status on stdout.
# The kernel closes stdin however the owning process ends, and so the server and
# its folder never outlive it.
bin=$1
dir=$PWD
trap '' PIPE
while read -r order; do
	case $order in
	init) "$bin/initdb" -D data -U postgres -A trust -E UTF8 --locale=C --no-sync ;;
	start) "$bin/pg_ctl" -D data -w start ;;
	crash) "$bin/pg_ctl" -D data -w -m immediate stop ;;
	*) false ;;
	esac </dev/null >>log 2>&1
	echo $?
done
"$bin/pg_ctl" -D data -w -m immediate stop >/dev/null 2>&1
cd / && rm -rf "$dir"
