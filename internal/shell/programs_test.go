package shell_test

import "testing"

func TestFilePrograms(t *testing.T) {
	check(t, []example{
		{script: `echo $(hostname) | dd of=/data/hostname conv=fsync; cat /data/hostname; printf $(hostname)`, out: "pod-0\npod-0"},
		{script: `dd if=/dev/zero of=/data/x bs=1 count=1 conv=fsync; wc -c </data/x`, out: "1\n"},
		{script: `ls -idlh /data`, out: "1 drwxrwxrwx 1 root root 0 Jan  1 00:00 /data\n"},
		{script: `cd /data; mkdir -p a/b; touch a/b/c .d; ln -s a/b l; find /data; ls l; find . -type f -name 'c*'; readlink l; ls -A`,
			out: "/data\n/data/.d\n/data/a\n/data/a/b\n/data/a/b/c\n/data/l\nc\n./a/b/c\na/b\n.d\na\nl\n"},
		{script: `cp -r /config /data/c; mv /data/c /tmp; mv /tmp/c /tmp/d; ls /data; cp /tmp/d/tool.py /data/; cat /data/*; rm -r /tmp/d; ls /tmp`, out: "#!/usr/bin/python3\n"},
		{script: `mkdir /data/a; touch /data/a/b; rmdir /data/a || rm /data/a || mkdir /data/a || mv /data/a /data/a/c || cp -r /data /data/a || rm /x || rm -f /x/y`},
		{script: `touch /config/a || echo a >/config/run.sh || rm /config/run.sh || mkdir /config/d`, exit: 1},
		{script: `ln -s /tmp/l /tmp/l; cat /tmp/l`, exit: 1},
		{script: `test -d $(mktemp -d) -a ! \( -e /x -o 1 -gt 2 \) && [ -x /bin/sh ] && [ a -eq 0 ]`, exit: 2},
		{script: `(for i in 1 2; do sleep 1; echo $i >>/data/log; done; sleep 1; rm /data/log; echo 3 >/data/log) & timeout 5 tail -n+1 -F /data/log`,
			out: "1\n2\n3\n", exit: 124, after: 5 * s},
	})
}

func TestTextPrograms(t *testing.T) {
	check(t, []example{
		{script: `seq 9 | head -4 | tail -n 2; seq 5 -2 1 | tail -n +2; echo abc | head -c 2; echo abc | tail -c 2`, out: "3\n4\n3\n1\nabc\n"},
		{script: `yes | head -n 1; while :; do echo a; done | head -1`, out: "y\na\n", slack: patience / 2},
		{script: `seq 12 | grep -c 1; seq 3 | grep -v '1\|2'; echo 'a+' | grep -x a+; echo Ab1 | grep -Eio '[a-z]+'; echo a | grep -q b`, out: "4\n3\na+\nAb\n", exit: 1},
		{script: `echo a:b:c | cut -d: -f1,3- | tr a-z A-Z | tee /tmp/f | tr -d '\n:'; wc /tmp/f`, out: "AC      1       1       4 /tmp/f\n"},
		{script: `printf '%s\n' 10 9 9 | sort -n | uniq; echo -ne 'b\na\n' | sort`, out: "9\n10\na\nb\n"},
		{script: `echo hi | base64; echo aGkK | base64 -d`, out: "aGkK\nhi\n"},
		{script: `basename /a/b.c .c; dirname /a/b/; dirname a; id -u; whoami; env -i A=1 env`, out: "b\n/a\n.\n0\nroot\nA=1\n"},
		{script: `date; date +%F/%s`, out: "Sat Jan  1 00:00:00 UTC 2000\n2000-01-01/946684800\n"},
		{script: `expr \( 1 + 2 \) \* 3 - 4 - 1; expr 10 \> 9; expr 1 - 1`, out: "4\n1\n0\n", exit: 1},
	})
}

func TestProcessPrograms(t *testing.T) {
	check(t, []example{
		{script: `(tail -f /dev/null; echo over) & sleep 1; pgrep -c x; pkill tail; wait`, exit: unknownExit, after: s},
		{script: `(tail -f /dev/null; echo $?) & sleep 1; pidof sleep || pkill -9 'ta.l'; wait; killall -0 tail`, out: "137\n", exit: 1, after: s},
	})
}

func TestNetworkPrograms(t *testing.T) {
	check(t, []example{
		{script: `nslookup -type=A web | grep Name; echo ruok | nc web 80 | grep -q imok && getent hosts web; getent hosts none`, out: "Name:\tweb.local\n192.0.2.1       web.local\n", exit: 2},
		{script: `until nslookup ledger.default.svc.cluster.local >/dev/null; do sleep 3; done`, exit: 137, after: patience},
		{script: `nc -z web 80 && : </dev/tcp/web/80 && ! nc -z web 81 && nc -zw2 slow 80`, exit: 1, after: 2 * s},
		{script: `wget -qO- web/a; wget http://web; wget http://web/b; cat index.html b; wget -q --spider web/gone`, out: "GET /a\nGET \nGET /b\n", exit: 1},
		{script: `curl -sf -d x http://web/a; curl -so /dev/null -w '%{http_code}\n' web/gone`, out: "POST /ax\n404\n"},
		{script: `for u in web/gone none web:81 slow; do curl -sfm 3 $u; echo $?; done`, out: "22\n6\n7\n28\n", after: 3 * s},
	})
}
