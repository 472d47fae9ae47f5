<module name="query" kind="capture" strategies="mini micro realtime">
  <description>
    Finds changes by comparing the columns in use with their replica. It sees deletes and late
    commits, needs no stamp, and creates nothing in the source.
  </description>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="compare with the replica" on="source" pass="changes">
    <read><![CDATA[<%= source.query %>]]></read>
    <except><![CDATA[<%= replica.query %>]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>
</module>
