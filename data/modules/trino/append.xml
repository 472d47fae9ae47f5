<module name="append" kind="integrate" technologies="trino" follows="inserts">
  <description>
    The target, an Iceberg table, only grows. A key that it holds is not added again; without a key,
    neither is a row.
  </description>

  <lua><![CDATA[
<?include trino/compare.lua?>
  ]]></lua>

<?include trino/steps.inc?>

  <step name="Create the target with all rows" when="first" counts="inserted" if="not dry_run">
    <sql><![CDATA[
      CREATE TABLE <%= created %> AS
      SELECT <%= list(target.columns, "$stored AS $name") .. audit.columns %>
      FROM <%= rows %>
    ]]></sql>
  </step>

  <step name="Compare the result with the target" when="later" if="not dry_run">
    <sql><![CDATA[<%= keep(compare("count_if(mr_new) > count_if(NOT mr_new)")) %>]]></sql>
  </step>

  <step name="Count the changes" when="later">
    <bind><![CDATA[
      SELECT sum(mr_wanted - mr_held), 0, 0
      FROM <%= kept(compare("count_if(mr_new) > count_if(NOT mr_new)")) %>
    ]]></bind>
  </step>

  <!-- An INSERT would commit even if another had come first. -->
  <step name="Add the new rows" when="later" if="not dry_run">
    <sql><![CDATA[
      MERGE INTO <%= target.table %> AS t
      USING (
        SELECT d.* FROM <%= due %> AS d
        <%= target.keyed and "" or repeated("d.mr_wanted - d.mr_held") %>
      ) AS c
      ON FALSE
      WHEN NOT MATCHED THEN INSERT (<%= names .. audit.names %>) VALUES (<%= list(target.columns, "$stored") .. audit.values %>)
    ]]></sql>
  </step>
</module>
