"""Varied mappings over Chinook equal the same query run by SQLite itself, before and after a change."""

import re
from collections import Counter

from harness import Case, main

# A query, or a query and its spelling for SQLite.
QUERIES = {
    "copy": "SELECT * FROM shop.Customer",
    "filter": """SELECT TrackId, Name, Milliseconds / 1000 AS seconds FROM shop.Track
      WHERE Composer IS NULL AND (GenreId IN (1, 3) OR Bytes BETWEEN 1000000 AND 5000000)""",
    "banded": """SELECT InvoiceId, CASE WHEN Total < 2 THEN 'small' WHEN Total < 10 THEN 'medium'
      END AS band, coalesce(BillingState, BillingCountry) || '/' || BillingCity AS place
      FROM shop.Invoice""",
    "using": """SELECT ArtistId, Name, count(*) AS albums FROM shop.Album JOIN shop.Artist
      USING (ArtistId) GROUP BY ArtistId, Name HAVING count(*) > 2""",
    "left_join": """SELECT a.Name, b.Title FROM shop.Artist a
      LEFT JOIN shop.Album b ON b.ArtistId = a.ArtistId AND b.AlbumId % 2 = 0""",
    "right_join": """SELECT e.EmployeeId, count(c.CustomerId) AS customers FROM shop.Customer c
      RIGHT JOIN shop.Employee e ON e.EmployeeId = c.SupportRepId GROUP BY 1""",
    "full_join": """SELECT c.CustomerId, e.EmployeeId FROM shop.Customer c
      FULL JOIN shop.Employee e ON e.City = c.City""",
    "cross_join": "SELECT g.Name AS genre, m.Name AS media FROM shop.Genre g, shop.MediaType m",
    "self_join": """SELECT e.LastName AS employee, b.LastName AS boss FROM shop.Employee e
      LEFT JOIN shop.Employee b ON b.EmployeeId = e.ReportsTo""",
    "unsold": """SELECT TrackId FROM shop.Track t
      WHERE NOT EXISTS (SELECT 1 FROM shop.InvoiceLine l WHERE l.TrackId = t.TrackId)""",
    "not_in": """SELECT EmployeeId FROM shop.Employee WHERE EmployeeId NOT IN
      (SELECT ReportsTo FROM shop.Employee) OR EmployeeId IN (SELECT SupportRepId FROM shop.Customer)""",
    "scalar": """SELECT c.CustomerId,
      (SELECT max(Total) FROM shop.Invoice i WHERE i.CustomerId = c.CustomerId) AS largest,
      (SELECT count(*) FROM shop.Invoice i WHERE i.CustomerId = c.CustomerId AND Total > 15) AS big
      FROM shop.Customer c""",
    "above_average": """SELECT TrackId FROM shop.Track t WHERE Milliseconds >
      (SELECT avg(Milliseconds) FROM shop.Track u WHERE u.AlbumId = t.AlbumId)""",
    "shared_cte": """WITH spent AS (SELECT CustomerId, sum(Total) AS total FROM shop.Invoice GROUP BY 1)
      SELECT s.CustomerId, s.total, s.total / a.total AS share
      FROM spent s, (SELECT sum(total) AS total FROM spent) a""",
    "places": """SELECT City, State FROM shop.Customer UNION SELECT City, State FROM shop.Employee
      EXCEPT SELECT BillingCity, BillingState FROM shop.Invoice WHERE Total > 20""",
    "bag": "SELECT Country FROM shop.Customer UNION ALL SELECT Country FROM shop.Employee",
    "both": """SELECT TrackId FROM shop.InvoiceLine
      INTERSECT SELECT TrackId FROM shop.PlaylistTrack WHERE PlaylistId = 5""",
    "null_groups": """SELECT BillingState, count(DISTINCT CustomerId) AS customers, avg(Total) AS mean,
      sum(Total) FILTER (WHERE Total > 15) AS large FROM shop.Invoice GROUP BY 1""",
    "one_row": "SELECT count(*) AS n, min(Name) AS first, sum(Bytes) AS bytes FROM shop.Track",
    "windows": """SELECT InvoiceId, rank() OVER (PARTITION BY CustomerId ORDER BY Total DESC) AS place,
      sum(Total) OVER (PARTITION BY CustomerId ORDER BY InvoiceId) AS running,
      lag(Total) OVER (PARTITION BY CustomerId ORDER BY InvoiceId) AS before FROM shop.Invoice""",
    "top": "SELECT TrackId, Bytes FROM shop.Track ORDER BY Bytes DESC, TrackId LIMIT 10 OFFSET 3",
    "chain": """WITH RECURSIVE chain AS (
      SELECT EmployeeId, 0 AS depth FROM shop.Employee WHERE ReportsTo IS NULL UNION ALL
      SELECT e.EmployeeId, c.depth + 1 FROM chain c JOIN shop.Employee e ON e.ReportsTo = c.EmployeeId)
      SELECT * FROM chain""",
    "latest": (
        """SELECT DISTINCT ON (CustomerId) CustomerId, InvoiceId FROM shop.Invoice
        ORDER BY CustomerId, InvoiceId DESC""",
        "SELECT CustomerId, max(InvoiceId) FROM Invoice GROUP BY 1",
    ),
    "monthly": (
        """SELECT date_trunc('month', InvoiceDate + interval '3 days')::date AS month,
        sum(Total) AS total FROM shop.Invoice GROUP BY 1""",
        "SELECT date(InvoiceDate, '+3 days', 'start of month'), sum(Total) FROM Invoice GROUP BY 1",
    ),
    "titles": (
        """SELECT ArtistId, string_agg(Title, '; ' ORDER BY AlbumId) AS titles
        FROM shop.Album GROUP BY 1""",
        """SELECT ArtistId, group_concat(Title, '; ')
        FROM (SELECT * FROM Album ORDER BY ArtistId, AlbumId) GROUP BY 1""",
    ),
}

CHANGE = """
DELETE FROM InvoiceLine WHERE InvoiceId % 7 = 0;
DELETE FROM Invoice WHERE InvoiceId % 7 = 0;
UPDATE Invoice SET Total = Total + 1, BillingState = NULL WHERE InvoiceId % 5 = 0;
UPDATE Track SET Composer = NULL, Milliseconds = Milliseconds * 2 WHERE TrackId % 11 = 0;
UPDATE Customer SET City = 'Calgary', Country = 'Canada' WHERE CustomerId < 4;
UPDATE Employee SET ReportsTo = 3 WHERE EmployeeId = 8;
INSERT INTO Genre VALUES (99, 'Rock');
"""


def as_bag(rows):
    return Counter(tuple(round(v, 6) if isinstance(v, float) else v for v in row) for row in rows)


class Chinook(Case):
    def compare(self, spread):
        """Loads every query, with each table read from the connection that spread() names."""
        direct = {}
        for name, query in QUERIES.items():
            sql, plain = query if isinstance(query, tuple) else (query, query.replace("shop.", ""))
            direct[name] = plain
            self.map(name, re.sub(r"shop\.(\w+)", lambda m: f"{spread(m[1])}.{m[1]}", sql))
        for changed in (False, True):
            if changed:
                for path in self.folder.glob("chinook*.db"):
                    self.execute(path.name, CHANGE)
            self.millrace("run", "--all")
            for name, sql in direct.items():
                with self.subTest(name, changed=changed):
                    loaded = self.query("dw.db", f'SELECT * FROM "{name}"')
                    self.assertEqual(as_bag(loaded), as_bag(self.query("chinook.db", sql)))
        for report in self.json("run", "--all"):
            self.assertEqual(report["inserted"] + report["updated"] + report["deleted"], 0, report)

    def test_in_one_database(self):
        self.init_chinook()
        self.compare(lambda table: "shop")

    def test_across_two_databases(self):
        self.init_chinook()
        self.write("chinook2.db", (self.folder / "chinook.db").read_bytes())
        self.millrace("connect", "other", "sqlite:chinook2.db")
        self.millrace("reverse", "other")
        moved = {"Album", "Customer", "Genre", "InvoiceLine"}
        self.compare(lambda table: "other" if table in moved else "shop")


if __name__ == "__main__":
    main()
