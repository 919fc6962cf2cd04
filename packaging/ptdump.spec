# SPDX-License-Identifier: GPL-2.0
%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}

Name:           ptdump
Version:        2.0.0
Release:        1%{?dist}
Summary:        Flight recorder for Linux kernel crashes, built on Intel PT
License:        GPL-2.0-only
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64

BuildRequires:  gcc make systemd-rpm-macros
BuildRequires:  crash-devel libipt-devel zydis-devel
BuildRequires:  pkgconfig(jansson) pkgconfig(libkdumpfile) pkgconfig(libbpf) pkgconfig(libdw)
BuildRequires:  pkgconfig(zlib) pkgconfig(liblzma) pkgconfig(libzstd) pkgconfig(bzip2)
BuildRequires:  pkgconfig(liblz4)
Recommends:     perf
Suggests:       crash
# That package installs Fujitsu's ptdump.so at the same path.
Conflicts:      crash-ptdump-command

%description
A backtrace shows where a kernel died. An Intel Processor Trace shows how it
got there, on every CPU, even when the stack is gone.

This package has vmcore-ptdump, which decodes the trace in a crash dump with
no debug information; ptdump.so, the same command for the crash utility; a
kdump hook; and a systemd unit that keeps perf recording.

%prep
%setup -q

%build
%set_build_flags
%make_build WERROR=

%install
%make_install PREFIX=%{_prefix} BINDIR=%{_bindir} SBINDIR=%{_sbindir} MANDIR=%{_mandir} \
    DOCDIR=%{_docdir}/%{name} UNITDIR=%{_unitdir} EXTENSIONDIR=%{_libdir}/crash/extensions
chmod 755 %{buildroot}%{_libdir}/crash/extensions/ptdump.so
install -D -m 644 ptdump/kdump/defaults %{buildroot}%{_sysconfdir}/default/ptdump
%if ! 0%{?suse_version}
install -D %{buildroot}%{_datadir}/ptdump/rhel-post-hook \
    %{buildroot}%{_sysconfdir}/kdump/post.d/50-ptdump
%endif

%post
%{?systemd_post:%systemd_post ptdump-kdump.service ptdump-record.service}

%preun
%{?systemd_preun:%systemd_preun ptdump-kdump.service ptdump-record.service}

%files
%license COPYING
%doc %{_docdir}/%{name}
%{_bindir}/vmcore-ptdump
%{_sbindir}/ptdump-kdump
%dir %{_libdir}/crash
%dir %{_libdir}/crash/extensions
%{_libdir}/crash/extensions/ptdump.so
%{_unitdir}/ptdump-kdump.service
%{_unitdir}/ptdump-record.service
%{_datadir}/ptdump
%{_datadir}/bash-completion/completions/vmcore-ptdump
%{_mandir}/man1/vmcore-ptdump.1*
%{_mandir}/man8/ptdump-kdump.8*
%config(noreplace) %{_sysconfdir}/default/ptdump
%if ! 0%{?suse_version}
%{_sysconfdir}/kdump/post.d/50-ptdump
%endif
