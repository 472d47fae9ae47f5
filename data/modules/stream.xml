<module name="stream" kind="load">
  <description>
    Runs a query in its source database, and streams the rows into a work table of the target.
  </description>

  <step name="Prepare a work table" when="set-up">
    <sql><![CDATA[<%= work.create %>]]></sql>
  </step>

  <step name="Fetch rows from a database" on="source">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= work.table %>]]></into>
  </step>
</module>
