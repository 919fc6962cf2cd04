# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Keeps Debian's kernel source in $PTDUMP_LAB/linux/NAME, with the logger's series applied.
# NAME is a series such as 6.12, or 6.12-deb13 for Debian 13's version of that.
#   tree/      the patched source
#   pristine/  Debian's version of each file that a patch has touched
#   added      the files that a patch has created

lab=${PTDUMP_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/ptdump-lab}
patches=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../../../kernel-patch")

die()
{
	echo "${0##*/}: $*" >&2
	exit 1
}

need_series()
{
	compgen -G "$patches/${1%%-*}/*.patch" >/dev/null || die "there are no patches for $1"
}

# apt_for NAME PROGRAM ARGUMENT...: runs apt-get or apt-cache on the lists that have that kernel.
apt_for()
{
	local text options

	text=$("$patches/../tests/lab/lab" apt-options "$1") || exit
	mapfile -t options <<<"$text"
	LC_ALL=C "$2" "${options[@]}" -o APT::Sandbox::User="$(id -un)" "${@:3}"
}

source_version()
{
	apt_for "$1" apt-cache policy "linux-source-${1%%-*}" |
		sed -n 's/^ *Candidate: \([0-9]\)/\1/p' | grep . ||
		die "Debian no longer serves the source of $1"
}

# The changes without their messages.
series_diff()
{
	sed -sn '/^diff --git/,$p' "$patches/${1%%-*}"/*.patch
}

# What can change the kernel, so that new documentation does not make every dump stale.
series_code()
{
	series_diff "$1" | awk '/^diff --git/ { skip = $3 ~ "^a/(Documentation/|MAINTAINERS)" } !skip'
}

# Held until the caller exits.
lock_source()
{
	mkdir -p "$lab/linux"
	exec 9>"$lab/linux/$1.lock"
	flock 9
}

# extract_source NAME VERSION FOLDER [TAR_ARGUMENT...]
extract_source()
{
	local package=linux-source-${1%%-*}

	(cd "$3" && apt_for "$1" apt-get -qq download "$package=$2") >&2
	dpkg-deb --fsys-tarfile "$3"/*.deb | tar -xO "./usr/src/$package.tar.xz" |
		tar -xJ -C "$3" --strip-components=1 --no-same-owner "${@:4}"
	rm "$3"/*.deb
}

unpack_source()
{
	local series=$1 version=$2 dir=$lab/linux/$1

	[ "$(cat "$dir/version" 2>/dev/null)" != "$version" ] || return 0
	# Objects go too: unpacked files keep their dates, which would mislead make.
	rm -rf "$dir" "$lab/linux/logger-$series" "$lab/linux/logger-$series"-{debug,warnings}*
	mkdir -p "$dir/tree" "$dir/pristine"
	extract_source "$series" "$version" "$dir/tree" --exclude=asic_reg
	touch "$dir/added"
	echo "$version" >"$dir/version"
}

# Patches a copy and brings over only the files that differ, so that make rebuilds only those.
apply_series()
{
	local series=$1 dir=$lab/linux/$1 file patch

	for file in $(series_diff "$series" | sed -n 's|^+++ b/||p' | sort -u); do
		if [ -e "$dir/pristine/$file" ] || grep -qxF "$file" "$dir/added"; then
			continue
		elif [ -e "$dir/tree/$file" ]; then
			install -Dm644 "$dir/tree/$file" "$dir/pristine/$file"
		else
			echo "$file" >>"$dir/added"
		fi
	done

	rm -rf "$dir/next"
	cp -r "$dir/pristine" "$dir/next"
	for patch in "$patches/${series%%-*}"/*.patch; do
		patch -s -p1 --fuzz=0 --batch --forward --no-backup-if-mismatch -d "$dir/next" \
			<"$patch" >&2 || die "${patch##*/} does not apply to $series"
	done

	while read -r file; do
		[ -e "$dir/next/$file" ] || rm -f "$dir/tree/$file"
	done <"$dir/added"
	while read -r file; do
		cmp -s "$dir/next/$file" "$dir/tree/$file" ||
			install -Dm644 "$dir/next/$file" "$dir/tree/$file"
	done < <(find "$dir/next" -type f -printf '%P\n')
	rm -rf "$dir/next"
}

# kmake NAME OBJECT_FOLDER ARGUMENT...
kmake()
{
	make -s -C "$lab/linux/$1/tree" O="$2" -j"$(nproc)" KBUILD_BUILD_USER=lab \
		KBUILD_BUILD_HOST=ptdump "${@:3}"
}

# configure NAME OBJECT_FOLDER FRAGMENT...: a later fragment overrides an earlier one.
configure()
{
	local wanted=$2/wanted.config lost

	mkdir -p "$2"
	awk -F= '/^CONFIG_/ { last[$1] = $0 } END { for (name in last) print last[name] }' \
		"${@:3}" | sed '/=n$/d' | sort >"$wanted"
	kmake "$1" "$2" KCONFIG_ALLCONFIG="$wanted" allnoconfig
	# Kconfig drops an option silently when its dependencies are not met.
	lost=$(grep -vxFf "$2/.config" "$wanted" || true)
	[ -z "$lost" ] || die "${2##*/} lacks these options: $lost"
}
