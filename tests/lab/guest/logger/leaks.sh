# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Each test gives this a way to turn the logger off and on again. Losing one page or one object in
# each of 1,000 cycles is well over the limits.

switch_off_and_on() {
	put enable 0 && put enable 1
}

unload_and_load() {
	rmmod intel_pt_log && load enable=1 filter=schedule
}

# cycle COUNT COMMAND
cycle() {
	for _ in $(seq "$1"); do
		$2 || return
	done
}

settle() {
	sleep 2
	for cache in /sys/kernel/slab/*/shrink; do
		echo 1 >"$cache"
	done
}

# Free pages, those on the per-CPU lists and those in slabs, which are counted by object.
spare_pages() {
	awk '/^nr_free_pages|^nr_slab_|^ *count:/ { sum += $2 } END { print sum }' \
		/proc/vmstat /proc/zoneinfo
}

# The most objects that any cache has gained, and its name. vmalloc frees its vmap_area objects
# lazily, so the areas in use are counted instead.
slab_growth() {
	awk 'NR == FNR { was[$1] = $2; next } $1 != "vmap_area" { print $2 - was[$1], $1 }' \
		/tmp/slabinfo /proc/slabinfo | sort -n | tail -n 1
}

# leaks_nothing COMMAND
leaks_nothing() {
	local pages areas objects

	put filter schedule
	cycle 20 "$1"
	settle
	cat /proc/slabinfo >/tmp/slabinfo
	pages=$(spare_pages) areas=$(grep -c pages= /proc/vmallocinfo)
	check "1000 times $1" cycle 1000 "$1"
	settle
	pages=$((pages - $(spare_pages))) objects=$(slab_growth)
	areas=$(($(grep -c pages= /proc/vmallocinfo) - areas))
	check "they leak no pages (change: $pages)" test $pages -lt 250
	check "they leak no slab objects (most: $objects)" test "${objects% *}" -lt 500
	check "they leak no vmalloc areas (change: $areas)" test $areas -lt 10
	put filter ""
}

# Task switches and new names on both CPUs, so that the hooks are in use as they come and go.
start_load() {
	on 0 churn &
	on 1 churn &
}
