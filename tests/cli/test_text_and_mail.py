"""Folders of documents and mailboxes as tables. Python's mailbox and email are the witnesses."""

import email.policy
import gzip
import mailbox
import os
from datetime import datetime
from email.message import EmailMessage

from harness import Case, main
from manual import Page


def rows(case, sql):
    return [tuple(row.values()) for row in case.json("query", sql)]


class Documents(Case):
    def test_formats(self):
        page = (
            "<html><head><meta charset=utf-8><title> Caf&eacute;\n menu</title>"
            "<style>p {}</style></head><body><script>a < b</script><p>Cr\xe8me <b>br</b>ul\xe9e"
            " <i>€</i> <i>5</i><table><tr><td>a<td>b</table></body></html><p>late"
        )
        files = {
            "a/b/page.html": (page, "Café menu", "Crème brulée € 5\na\tb\nlate"),
            "a/bare.htm": ("<meta charset=latin1><h1>Größe</h1>x &amp; y", "Größe", "Größe\nx & y"),
            "a/deep.html": ("<div>" * 5000 + "down", None, "down"),
            "bom.txt": ("\r\nÜber\r\nall".encode("utf-8-sig"), "Über", "\nÜber\nall"),
            "code.md": ("```\n# no\n```\n## C# ##\n", "C#", None),
            "empty.html": ("", None, ""),
            "front.md": ('---\ntitle: "Plan: A"\n---\n# Other', "Plan: A", None),
            "long.txt": ("word " * 50, None, None),
            "old.txt.gz": (gzip.compress(b"Packed"), "Packed", "Packed"),
            "under.md": ("Intro\n\nName\n====\n", "Name", None),
        }
        for name, (content, *_) in files.items():
            self.write(f"docs/{name}", content)
        self.write("docs/.git/x.txt", "hidden")
        self.write("docs/picture.png", b"\x89PNG")
        (self.folder / "docs/a/loop").symlink_to("..")
        os.utime(self.folder / "docs/a/b/page.html", (0, 86400.5))
        self.init(docs="text:docs")
        self.assertEqual(
            rows(self, "SELECT path, title, text FROM docs.documents ORDER BY path"),
            [(n, title, c if text is None else text) for n, (c, title, text) in files.items()],
        )
        self.assertEqual(
            rows(self, "SELECT folder, name, format, size, modified_at::text FROM docs.documents"
                       " WHERE folder = 'a/b' AND modified_at < '1971-01-01'")[0][:4],
            ("a/b", "page.html", "html", len(page.encode())),
        )
        self.millrace("reverse", "docs", "*.md", "--as", "notes")
        self.millrace("reverse", "docs", "a")
        self.assertEqual(
            rows(self, "SELECT (SELECT count(*) FROM docs.notes), count(*) AS n FROM docs.a"), [(3, 3)]
        )

    def test_faults_never_look_empty(self):
        self.write("docs/a.txt", "Grüße")
        self.write("docs/b.txt", "Grüße".encode("cp1252"))
        self.init(docs="text:docs")
        texts = "SELECT text FROM docs.documents"
        self.assertEqual(rows(self, "SELECT sum(size) FROM docs.documents"), [(12,)])
        self.fails("query", texts, saying="b.txt: the byte 0xFC is not valid in UTF-8")
        self.write("docs/a.txt", "Grüße".encode("cp1252"))
        self.millrace("set", "docs.documents", "encoding", "windows-1252")
        self.assertEqual(rows(self, texts), [("Grüße",)] * 2)
        (self.folder / "docs/lost.txt").symlink_to("nowhere")
        self.fails("query", texts, saying="lost.txt")
        for path in (self.folder / "docs").iterdir():
            path.unlink()
        self.fails("query", texts, saying="has no document")
        (self.folder / "docs").rmdir()
        self.fails("query", texts, saying="No such file")
        self.millrace("map", "out", "--into", "docs.out", "--sql", "SELECT 1 AS n")
        self.fails("run", "out", saying="can only be read")

    def test_loads(self):
        self.write("docs/a.txt", "one")
        self.write("docs/sub/b.txt", "two")
        self.init(docs="text:docs")
        self.millrace("set", "docs.documents", "drop-folder", "true")
        self.map("texts", "SELECT path, text FROM docs.documents")
        self.assertEqual(self.load("texts"), (2, 0, 0))
        self.millrace("set", "texts", "strategy", "micro")
        self.assertEqual(self.load("texts"), (0, 0, 0))
        self.write("docs/a.txt", "uno")
        (self.folder / "docs/sub/b.txt").rename(self.folder / "docs/c.txt")
        self.assertEqual(self.load("texts"), (1, 1, 1))
        self.start("run", "texts", "--strategy", "realtime")
        self.write("docs/sub/d.txt", "new")
        wanted = [("a.txt", "uno"), ("c.txt", "two"), ("sub/d.txt", "new")]
        self.wait_until(lambda: self.query("dw.db", "SELECT * FROM texts ORDER BY 1") == wanted)


def compose(number):
    message = EmailMessage()
    message["Message-ID"] = f"<{number}@example.org>"
    message["Date"] = f"Tue, {number + 1} Apr 2031 10:30:00 +0200"
    message["From"] = '"Müller, Zoë" <Zoe@example.org>'
    message["To"] = "a@example.org, Team: b@example.org, c@example.org;"
    message["Subject"] = f"Größe {number} " + "日本語 long " * (number * 3) + "end"
    if number:
        message["Cc"] = "d@example.org"
        message["In-Reply-To"] = f"<{number - 1}@example.org>"
    charset = ["utf-8", "iso-8859-15", "utf-16"][number % 3]
    transfer = "base64" if charset == "utf-16" else ["8bit", "quoted-printable"][number % 2]
    if charset == "utf-16":
        message.set_content("Grüße €".encode(charset), "text", "plain", params={"charset": charset})
    else:
        message.set_content("Grüße €\nFrom here on\n", charset=charset, cte=transfer)
    if number % 2:
        message.add_alternative("<p>other</p>", subtype="html")
    for name in ["Übersicht.pdf", "b.bin"][: number % 3]:
        message.add_attachment(bytes(40000), "application", "pdf", filename=name)
    return message


def expect(raw):
    message = email.message_from_bytes(raw, policy=email.policy.default)
    (sender,) = message["From"].addresses

    def addresses(header):
        return message[header] and ", ".join(a.addr_spec for a in message[header].addresses)

    return (
        message["Message-ID"].strip("<>"),
        message["Date"].datetime,
        sender.display_name,
        sender.addr_spec.lower(),
        addresses("To"),
        addresses("Cc"),
        message["Subject"],
        message["In-Reply-To"] and message["In-Reply-To"].strip("<>"),
        "\n".join(part.get_filename() for part in message.iter_attachments()) or None,
        message.get_body(("plain",)).get_content(),
    )


class Mail(Case):
    RAW = [compose(number).as_bytes() for number in range(6)]

    def assert_messages(self):
        found = rows(
            self,
            "SELECT message_id, sent_at, from_name, from_address, to_addresses, cc_addresses,"
            " subject, in_reply_to, attachments, text FROM mail.messages ORDER BY 1",
        )
        self.assertEqual(
            [(row[0], datetime.fromisoformat(row[1]), *row[2:]) for row in found],
            [expect(raw) for raw in self.RAW],
        )

    def test_the_manual(self):
        self.write("contracts/lease.md", "# Lease\nA Penalty is due.")
        self.write("contracts/gift.md", "# Gift\nNothing is due.")
        mailbox.Maildir(self.folder / "Maildir").add(b"From: <Ada@example.org>\nSubject: Late\n\nSorry.")
        self.execute("crm.db", "CREATE TABLE customers (name TEXT, email TEXT); INSERT INTO customers VALUES ('Ada', 'ADA@example.org')")
        self.init(crm="sqlite:crm.db")
        page = Page(self, "text-and-mail.md")
        self.assertRegex(page.through("penalty").stdout, r"(?s)\A(?!.*Gift).*lease.md +Lease")
        self.assertRegex(page.finish().stdout, r"Ada .* Late")

    def test_mbox(self):
        box = mailbox.mbox(self.folder / "box")
        for raw in self.RAW:
            box.add(raw)
        box.close()
        self.init(mail="mail:box")
        self.assert_messages()
        self.assertEqual(
            rows(self, "SELECT size FROM mail.messages ORDER BY message_id"), [(len(r),) for r in self.RAW]
        )
        self.execute("crm.db", "CREATE TABLE c (a TEXT); INSERT INTO c VALUES ('d@example.org')")
        self.millrace("connect", "crm", "sqlite:crm.db")
        self.millrace("reverse", "crm")
        sql = """SELECT role, count(*) FROM crm.c JOIN mail.addresses ON address = a
                   JOIN mail.attachments USING (folder, id) GROUP BY 1"""
        self.assertEqual(rows(self, sql), [("cc", 6)])
        self.write("box", (self.folder / "box").read_bytes().replace(b"\n", b"\r\n"))
        self.assert_messages()

    def test_ids_in_an_mbox_outlast_deletions(self):
        def fill(raws):
            self.write("box", b"".join(b"From a@b Tue Apr  1 10:30:00 2031\n" + raw + b"\n" for raw in raws))

        fill([*self.RAW[:2], self.RAW[1]])
        self.init(mail="mail:box")
        self.map("m", "SELECT folder, id, message_id FROM mail.messages", "--module", "append")
        self.assertEqual(self.load("m"), (3, 0, 0))
        fill([b"Status: RO\n" + self.RAW[1], self.RAW[2]])
        self.assertEqual(self.load("m"), (1, 0, 0))

    def test_maildir(self):
        box = mailbox.Maildir(self.folder / "md")
        sent = box.add_folder("Sent")
        keys = [(sent if i == 5 else box).add(raw) for i, raw in enumerate(self.RAW)]
        self.write("md/tmp/half", "Subject: still")
        self.init(mail="mail:md")
        self.assert_messages()
        self.map("m", "SELECT folder, id, flags FROM mail.messages")
        self.millrace("set", "m", "strategy", "micro")
        self.assertEqual(self.load("m"), (6, 0, 0))
        (self.folder / "md/new" / keys[0]).rename(self.folder / f"md/cur/{keys[0]}:2,FS")
        box.remove(keys[1])
        self.assertEqual(self.load("m"), (0, 1, 1))
        self.assertEqual(
            self.query("dw.db", "SELECT * FROM m WHERE flags <> '' OR folder <> 'INBOX' ORDER BY 1"),
            [("INBOX", keys[0], "flagged seen"), ("Sent", keys[5], "")],
        )
        (self.folder / "md/.Sent/new").rename(self.folder / "away")
        self.fails("run", "m", saying=".Sent/new")

    def test_untidy(self):
        separator = b"From a@b Tue Apr  1 10:30:00 2031\n"
        nested = b"".join(
            b"Content-Type: multipart/mixed; boundary=b%d.\n\n--b%d.\n" % (i, i) for i in range(3000)
        )
        self.write(
            "mail/Archive/old",
            separator + b"Subject: caf\xe9\nDate: someday\nStatus: RO\n\n\x80 5\n\nFrom now on\n\n"
            + separator + b"Subject: page\nContent-Type: text/html\n\n<p>a<p>b\n\n"
            + separator + b"Subject: deep\n" + nested,
        )
        split = "=?utf-8?B?w6Q=?=\n =?utf-8?B?w7Y=?="
        self.write(
            "split.eml",
            f'From: {split} <a@b>\nContent-Type: multipart/mixed; boundary=x\n\n--x\n'
            f'Content-Disposition: attachment; filename="{split}"\n\n.\n--x--\n',
        )
        self.write("mail/Archive/old.msf", "index")
        self.write("mail/one.eml", "Subject: single\r\rFrom me\r")
        self.init(mail="mail:mail", one="mail:split.eml")
        self.assertEqual(
            rows(self, "SELECT from_name, attachments FROM one.messages"), [("äö", "äö")]
        )
        sql = "SELECT folder, subject, sent_at, date_header, flags, text FROM mail.messages"
        self.fails("query", sql, saying="Set the “encoding” property")
        self.millrace("set", "mail.messages", "encoding", "windows-1252")
        self.assertEqual(
            rows(self, sql + " ORDER BY folder, text NULLS LAST"),
            [
                ("Archive/old", "page", None, None, "", "a\nb"),
                ("Archive/old", "café", None, "someday", "seen", "€ 5\n\nFrom now on\n"),
                ("Archive/old", "deep", None, None, "", None),
                ("INBOX", "single", None, None, "", "From me\n"),
            ],
        )
        self.write("mail/one.eml", b"Content-Type: text/plain; charset=utf-8\n\ncaf\xe9\n")
        self.fails("query", sql, saying="is not in “utf-8”, as it says")
        self.write("mail/one.eml", "Subject: single\n\n")
        self.write("mail/bad.mbox", "a,b\n")
        self.fails("query", sql, saying="is no mbox file")
        (self.folder / "none").mkdir()
        self.millrace("connect", "mail", "mail:none")
        self.fails("query", sql, saying="has no mbox file")
        self.write("none/empty.mbox", "")
        self.assertEqual(rows(self, sql), [])


if __name__ == "__main__":
    main()
