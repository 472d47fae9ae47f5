<module name="events" kind="capture" strategies="mini micro realtime">
  <description>
    Reads the messages of a queue, or the files of a drop folder, from the journal in which the
    target keeps them. Events only ever add rows.
  </description>

  <step name="read all events from the journal" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="read the new events from the journal" on="source" pass="changes">
    <read><![CDATA[<%= source.events or fail("“" .. source.name .. "” is no queue or drop folder.") %>]]></read>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>
</module>
