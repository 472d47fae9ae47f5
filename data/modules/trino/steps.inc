  <step name="Count the rows" when="first" if="dry_run">
    <bind><![CDATA[SELECT count(*), 0, 0 FROM <%= rows %>]]></bind>
  </step>

  <step name="Set the partitioning" when="later" if="target.repartitions and not dry_run">
    <sql><![CDATA[ALTER TABLE <%= target.table %> SET PROPERTIES <%= partitioning %>]]></sql>
  </step>

  <step name="Find the latest stamp" when="later" if="result.stamp">
    <bind><![CDATA[SELECT max(<%= result.stamp %>) FROM (<%= target.query %>)]]></bind>
  </step>
