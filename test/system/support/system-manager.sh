#!/usr/bin/env bash
# Runs a real `systemd --system` as PID 1 of private namespaces, with a bus and no other unit.
# Start it under scripts/user-manager, which lends it a cgroup and ends it. Only $HOME stays shared and writable.
set -euo pipefail

if [[ ! -e /run/user-manager.id ]]; then
  echo 'system-manager.sh: run it under scripts/user-manager' >&2
  exit 125
fi

if (($$ != 1)); then
  mkdir /sys/fs/cgroup/machine
  echo $$ >/sys/fs/cgroup/machine/cgroup.procs
  exec unshare --cgroup --mount --propagation private --net --uts --ipc --pid --fork --kill-child --mount-proc "$BASH" "$0"
fi

hide() { mount -n -t tmpfs -o mode=755 tmpfs "$1"; }
read_only() { mount -n --bind "$1" "$1" && mount -n -o remount,bind,ro "$1"; }

hide /run
mkdir /run/dev
hide /run/dev
for device in null zero full random urandom; do
  touch "/run/dev/$device"
  mount -n --bind "/dev/$device" "/run/dev/$device"
done
ln -s /proc/self/fd /run/dev/fd
mount -n --rbind /run/dev /dev

mount -n -t sysfs -o ro sysfs /sys
mount -n -t cgroup2 cgroup2 /sys/fs/cgroup
read_only /proc/sys
hide /etc/systemd
hide /etc/sudoers.d
mount -n --bind "$HOME" "$HOME"
if mountpoint -q /tmp; then mount -n -o remount,bind,ro /tmp; fi
mount -n -o remount,bind,ro /

units=/etc/systemd/system
mkdir "$units" /run/no-generators
unit() { printf '%s\n' '[Unit]' DefaultDependencies=no "${@:2}" >"$units/$1"; }
unit default.target Wants=dbus.service
unit dbus.socket '[Socket]' ListenStream=/run/dbus/system_bus_socket
unit dbus.service Requires=dbus.socket After=dbus.socket '[Service]' \
  "ExecStart=$(command -v dbus-daemon) --system --address=systemd: --nofork --nopidfile --systemd-activation"

systemd=/usr/lib/systemd/systemd
[[ -x $systemd ]] || systemd=/lib/systemd/systemd
exec setpriv --bounding-set -sys_time,-sys_module,-sys_boot,-sys_rawio,-sys_tty_config,-mknod,-syslog,-audit_control,-audit_read \
  env -i container=test HOME="$HOME" SYSTEMD_UNIT_PATH="$units" SYSTEMD_GENERATOR_PATH=/run/no-generators \
  SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/run/no-generators "$systemd" --system --unit=default.target --log-target=null
