<module name="full" kind="capture">
  <description>
    Reads everything, and compares the whole result with the target to find what changed.
  </description>

  <step name="Prepare for changes" when="set-up">
    <sql><![CDATA[<%= changes.create %>]]></sql>
  </step>

  <step name="Compare the result with the target" when="later" pass="full">
    <read><![CDATA[<%= result.stream %>]]></read>
    <except><![CDATA[<%= target.query %>]]></except>
    <into><![CDATA[<%= changes.table %>]]></into>
  </step>
</module>
