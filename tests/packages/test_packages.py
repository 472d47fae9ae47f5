"""The two ways to install, tried from outside the checkout. `./run test packages` runs this, as root.

$MILLRACE_MIRROR names a Debian mirror in place of debootstrap's own choice.
"""

import os
import subprocess

from harness import ROOT, Case, main
from manual import blocks, follow

PACKAGES = ROOT / "build/packages"


class Installing(Case):
    def call(self, *command):
        result = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.assertEqual(result.returncode, 0, result.stdout[-4000:])
        return result.stdout

    def start_the_unit(self):
        """Boots the root, without a network. The machine's own /run need not be one that systemd made."""
        (commands,) = (text for _, text in blocks("agent.md") if "systemctl" in text)
        self.write("root/manual.sh", commands)
        self.call("cp", ROOT / "tests/packages/unit.sh", "root")
        self.call("unshare", "--mount", "sh", "-ec", """
            mount -t tmpfs tmpfs /run
            systemd-nspawn --register=no --keep-unit --private-network --console=read-only \\
              --boot --directory root -- systemd.run=/unit.sh""")

    def test_clone(self):
        self.call("git", "clone", "--quiet", ROOT.as_uri(), "clone")
        self.call("meson", "setup", "clone/build", "clone", "-Dtests=false", f"--prefix={self.folder}/usr")
        self.call("meson", "install", "-C", "clone/build")
        self.call("rm", "-rf", "clone")
        follow(self, "tutorial.md", self.folder / "usr/bin")
        self.assertIn("millrace", self.call("usr/bin/millrace-designer", "--version").lower())

    def test_packages_in_a_minimal_root(self):
        if os.geteuid() != 0:
            self.skipTest("debootstrap takes root")

        def install(name, *others):
            (package,) = PACKAGES.glob(f"{name}_*.deb")
            self.call("cp", package, "root")
            self.call(*inside, "apt-get", "install", "-y", "--no-install-recommends", f"/{package.name}", *others)

        inside = ("env", "DEBIAN_FRONTEND=noninteractive", "chroot", "root")
        mirror = os.environ.get("MILLRACE_MIRROR", "").split()
        self.call(ROOT / "data/debian/build", PACKAGES)
        self.call("debootstrap", "--variant=minbase", "bookworm", "root", *mirror)
        install("millrace", "sqlite3")
        self.assertNotRegex(self.call(*inside, "dpkg-query", "-W"), "libgtk|libx11")
        follow(self, "tutorial.md", "/usr/bin", shell=(*inside, "sh"))
        install("millrace", "systemd", "sudo")
        self.start_the_unit()
        install("millrace-designer")
        self.assertIn("millrace", self.call(*inside, "millrace-designer", "--version").lower())


if __name__ == "__main__":
    main()
