"""Components that only a drawing can hold, brought in as XML."""

from harness import Case, main

ORDERS = '<source name="o" datastore="shop.orders"/>'
LOUD = """<mapping name="loud"><input name="person"><column name="customer">text</column></input>
<output name="result" input="person"><column name="name">upper(customer)</column></output></mapping>"""


def target(name, source, *columns):
    items = "".join(f'<column name="{column}">{column}</column>' for column in columns)
    return f'<target name="{name}" input="{source}" datastore="dw.{name}">{items}</target>'


class Components(Case):
    def draw(self, *components):
        self.init_shop()
        self.millrace("export", "design")
        self.write("design/mappings/m.xml", f'<mapping name="m">{"".join(components)}</mapping>')
        self.write("design/mappings/loud.xml", LOUD)
        self.millrace("import", "design")

    def gives(self, **tables):
        self.load("m")
        for name, rows in tables.items():
            self.assertCountEqual(self.query("dw.db", f"SELECT * FROM {name}"), rows)
        self.assertEqual(self.load("m"), (0, 0, 0))
        self.millrace("verify", "m")

    def test_split_into_several_targets(self):
        self.draw(
            ORDERS,
            """<split name="s" input="o"><branch name="big">total > 15</branch>
            <branch name="fair">total > 5</branch><branch name="rest"/></split>""",
            *(target(name, f"s.{name}", "id") for name in ("big", "fair", "rest")),
        )
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Di', NULL)")
        self.gives(big=[(2,)], fair=[(1,)], rest=[(3,), (4,)])
        self.millrace("set", "m.s", "match", "all")
        self.gives(big=[(2,)], fair=[(1,), (2,)], rest=[(3,), (4,)])

    def test_pivot_and_back(self):
        self.draw(
            ORDERS,
            """<pivot name="p" input="o"><on>customer</on><value>sum(total)</value>
            <group name="odd">id % 2</group><column name="ada">'Ada'</column>
            <column name="bo">'Bo'</column></pivot>
            <unpivot name="u" input="p"><column name="A">ada</column><column name="B">bo</column>
            </unpivot>""",
            target("wide", "p", "odd", "ada", "bo"),
            target("tall", "u", "odd", "name", "value"),
        )
        self.gives(wide=[(0, None, 20.25), (1, 10.6, None)], tall=[(0, "B", 20.25), (1, "A", 10.6)])

    def test_lookup_in_values(self):
        self.draw(
            ORDERS,
            """<values name="v"><column name="tier"/><column name="least"/>
            <row>'gold', 20</row><row>'silver', 10</row></values>
            <lookup name="l" input="o" table="v"><condition>total >= v.least</condition></lookup>""",
            target("t", "l", "id", "tier"),
        )
        self.fails("run", "m", saying="“l”")
        self.millrace("set", "m.l", "multiple", "first")
        self.millrace("set", "m.l", "order", "v.least DESC")
        self.gives(t=[(1, "silver"), (2, "gold"), (3, None)])

    def test_reuse(self):
        self.draw(
            ORDERS,
            '<reuse name="r" mapping="loud"><from input="o"/></reuse>',
            target("t", "r", "name"),
        )
        self.gives(t=[("ADA",), ("ADA",), ("BO",)])

    def test_native(self):
        self.draw(
            ORDERS,
            """<native name="n" connection="shop">
            <sql>SELECT id, printf('%03d', id) FROM orders WHERE '; --' != ''; /* it's */ -- padded</sql>
            <column name="number">integer</column><column name="code">text</column></native>
            <join name="j" left="o" right="n">o.id = n.number</join>""",
            target("t", "j", "code", "customer"),
        )
        self.gives(t=[("001", "Ada"), ("002", "Bo"), ("003", "Ada")])

    def test_recursion(self):
        self.draw(
            ORDERS,
            """<values name="one"><column name="n"/><row>1</row></values>
            <previous name="p" of="r"/><join name="j" left="p" right="o">o.id = p.n</join>
            <expression name="e" input="j"><column name="n">p.n * 2</column></expression>
            <recursive name="r" seed="one" step="e"/>""",
            target("t", "r", "n"),
        )
        self.gives(t=[(1,), (2,), (4,)])


if __name__ == "__main__":
    main()
