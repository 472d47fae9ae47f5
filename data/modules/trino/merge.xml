<module name="merge" kind="integrate" technologies="trino" follows="updates">
  <description>
    The target, an Iceberg table, takes inserts and updates. Rows that left the result stay, flagged
    if you wish.
  </description>

  <option name="flag" title="Deleted flag">
    The name of a column that is added to the target, and is true in rows that left the result.
  </option>
  <option name="deleted-at" title="Time of deletion">
    The name of one that says when they left. It goes with the flag, and is NULL in rows that return.
  </option>
  <column name="flag" option="flag" type="boolean" current="false"/>
  <column name="deleted_at" option="deleted-at" type="timestamptz"/>

  <lua><![CDATA[
<?include trino/compare.lua?>

    if not target.keyed then
      fail("Cannot merge into “" .. target.name .. "”: it has no key. Give the mapping one with "
        .. "“millrace set " .. mapping .. " key COLUMNS”, or use the module sync or append.")
    end
    stamp = target.own.deleted_at or false
    if stamp and not option.flag then
      fail("The time of deletion in “" .. target.name .. "” needs a flag beside it. Add one with "
        .. "“millrace set " .. mapping .. " option.flag is_deleted”.")
    end
    difference = compare("(count_if(NOT mr_new) = 0 OR " .. differ(values) .. ")"
      .. (option.flag and "" or " AND count_if(mr_new) > 0"))
  ]]></lua>

<?include trino/steps.inc?>

  <step name="Create the target with all rows" when="first" counts="inserted" if="not dry_run">
    <sql><![CDATA[
      CREATE TABLE <%= created %> AS
      SELECT <%= list(target.columns, "$stored AS $name") .. audit.columns %><%= stamp and ", " .. list({ "NULL" }, stamp.store) .. " AS " .. stamp.name or "" %>
      FROM <%= rows %>
    ]]></sql>
  </step>

  <step name="Compare the result with the target" when="later" if="not dry_run">
    <sql><![CDATA[<%= keep(difference) %>]]></sql>
  </step>

  <step name="Count the changes" when="later">
    <bind><![CDATA[
      SELECT count_if(mr_held = 0), count_if(mr_wanted > 0 AND mr_held > 0), count_if(mr_wanted = 0)
      FROM <%= kept(difference) %>
    ]]></bind>
  </step>

  <step name="Merge the changes" when="later" if="not dry_run">
    <sql><![CDATA[
      MERGE INTO <%= target.table %> AS t
      USING <%= due %> AS c
      ON <%= matched %>
      <% if option.flag then %>
      WHEN MATCHED AND c.mr_wanted = 0 THEN UPDATE SET <%= values[#values].name %> = TRUE<%= stamp and ", " .. stamp.name .. " = " .. list({ clock.now }, stamp.store) or "" %>
      <% end %>
      <% if #values > 0 then %>
      WHEN MATCHED THEN UPDATE SET <%= list(values, "$name = $stored") .. audit.set %><%= stamp and ", " .. stamp.name .. " = NULL" or "" %>
      <% end %>
      WHEN NOT MATCHED THEN INSERT (<%= names .. audit.names %>) VALUES (<%= list(target.columns, "$stored") .. audit.values %>)
    ]]></sql>
  </step>
</module>
