<module name="log" kind="capture" strategies="micro realtime" needs="log" keeps="nothing">
  <description>
    Reads committed changes from the server's own log, so that its tables get no triggers and are
    not read again. The changes to each row are netted before they reach the target.
  </description>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="take the changes from the log" on="source" pass="changes">
    <read><![CDATA[<%= source.log %>]]></read>
    <into><![CDATA[<%= replica.touched or replica.changes %>]]></into>
  </step>

  <step name="take the severed rows from the log" on="source" pass="changes" if="replica.severed">
    <read><![CDATA[<%= source.severed %>]]></read>
    <into><![CDATA[<%= replica.severed %>]]></into>
  </step>
</module>
