<module name="file" kind="load" technologies="file text mail drop amqp amqps kafka">
  <description>
    Parses the columns in use from a file, and streams them into a work table of the target.
  </description>

  <step name="Prepare a work table" when="set-up">
    <sql><![CDATA[<%= work.create %>]]></sql>
  </step>

  <step name="Fetch rows from a file" on="source">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= work.table %>]]></into>
  </step>
</module>
