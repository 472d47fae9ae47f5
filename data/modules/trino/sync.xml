<module name="sync" kind="integrate" technologies="trino">
  <description>
    The target, an Iceberg table, mirrors the result, deletes included. One statement writes it: a
    first load creates it with its rows, and a later one merges those that differ.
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
    <sql><![CDATA[<%= keep(compare(unequal)) %>]]></sql>
  </step>

  <step name="Count the changes" when="later">
    <bind><![CDATA[
      SELECT sum(greatest(mr_wanted - mr_held, 0)),
        <%= target.keyed and "count_if(mr_wanted > 0 AND mr_held > 0)" or "0" %>,
        sum(greatest(mr_held - mr_wanted, 0))
      FROM <%= kept(compare(unequal)) %>
    ]]></bind>
  </step>

  <!-- Step 0 finds the rows of a key. Where they are not one to one, it deletes them, and step 1
       inserts the wanted copies. -->
  <step name="Merge the changes" when="later" if="not dry_run">
    <sql><![CDATA[
      MERGE INTO <%= target.table %> AS t
      USING (
        SELECT *, 0 AS mr_step, mr_wanted = 1 AND mr_held <= 1 AS mr_stays FROM <%= due %>
        UNION ALL
        SELECT d.*, 1, TRUE FROM <%= changes.table %> AS d
        <%= repeated("d.mr_wanted") %>
        WHERE d.mr_wanted > 1 OR (d.mr_wanted = 1 AND d.mr_held > 1)
      ) AS c
      ON c.mr_step = 0 AND <%= matched %>
      WHEN MATCHED AND NOT c.mr_stays THEN DELETE
      <% if #values > 0 then %>
      WHEN MATCHED THEN UPDATE SET <%= list(values, "$name = $stored") .. audit.set %>
      <% end %>
      WHEN NOT MATCHED AND c.mr_stays THEN INSERT (<%= names .. audit.names %>)
        VALUES (<%= list(target.columns, "$stored") .. audit.values %>)
    ]]></sql>
  </step>
</module>
