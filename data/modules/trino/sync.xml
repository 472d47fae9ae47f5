<module name="sync" kind="integrate" technologies="trino">
  <description>
    The target, an Iceberg table, mirrors the result, deletes included. One statement writes it: a
    first load creates it with its rows, and a later one merges those that differ.
  </description>

  <lua><![CDATA[
    names = list(target.columns, "$name")
    -- Without a key, rows are known by all their values, and may repeat.
    known_by = target.keyed and target.key or target.columns
    values = target.keyed and target.values or {}

    shown = {}
    for i, column in ipairs(target.key) do
      local value = column.type == "bytes" and "to_hex(" .. column.name .. ")" or column.name
      shown[i] = column.label .. " || coalesce(CAST(" .. value .. " AS varchar), 'NULL')"
    end
    function once(count)
      return "if(" .. count .. " > 1, fail(" .. duplicate_key[1] .. " || "
        .. list(shown, "$item", " || ', ' || ") .. " || " .. duplicate_key[2] .. "), TRUE)"
    end

    rows = "(\n" .. result.query .. "\n) AS c"
    if target.keyed and not result.unique then
      rows = "(SELECT *, count(*) OVER (PARTITION BY " .. list(target.key, "$name")
        .. ") AS mr_copies FROM " .. rows .. ") AS c\nWHERE " .. once("mr_copies")
    end

    -- A row for each key that differs, with how often the result and the target have it.
    difference = "SELECT " .. list(known_by, "$name")
      .. list(values, ", arbitrary($name) FILTER (WHERE mr_new) AS $name", "")
      .. ",\n  count_if(mr_new) AS mr_wanted, count_if(NOT mr_new) AS mr_held"
      .. "\nFROM (SELECT " .. names .. ", TRUE AS mr_new FROM (\n" .. result.query
      .. "\n) UNION ALL SELECT " .. names .. ", FALSE FROM (\n" .. target.query .. "\n))"
      .. "\nGROUP BY " .. list(known_by, "$name")
      .. "\nHAVING " .. (target.keyed and once("count_if(mr_new)") .. "\n  AND " or "")
      .. "(count_if(mr_new) <> count_if(NOT mr_new)"
      .. list(values, "\n  OR arbitrary($name) FILTER (WHERE mr_new)"
        .. " IS DISTINCT FROM arbitrary($name) FILTER (WHERE NOT mr_new)", "") .. ")"
  ]]></lua>

  <step name="Create the target with all rows" when="first" counts="inserted" if="not dry_run">
    <sql><![CDATA[
      CREATE TABLE <%= target.table %>
      <%= target.mark %> AS
      SELECT <%= list(target.columns, "$stored AS $name") %>
      FROM <%= rows %>
    ]]></sql>
  </step>

  <step name="Count the rows" when="first" if="dry_run">
    <bind><![CDATA[SELECT count(*), 0, 0 FROM <%= rows %>]]></bind>
  </step>

  <step name="Compare the result with the target" when="later" if="not dry_run">
    <sql><![CDATA[
      CREATE TABLE <%= changes.table %> AS
      <%= difference %>
    ]]></sql>
  </step>

  <step name="Count the changes" when="later">
    <bind><![CDATA[
      SELECT sum(greatest(mr_wanted - mr_held, 0)),
        <%= target.keyed and "count_if(mr_wanted > 0 AND mr_held > 0)" or "0" %>,
        sum(greatest(mr_held - mr_wanted, 0))
      FROM <%= dry_run and "(" .. difference .. ")" or changes.table %>
    ]]></bind>
  </step>

  <!-- Step 0 finds the rows of a key. Where they are not one to one, it deletes them, and step 1
       inserts the wanted copies. So the statement can be repeated. A sequence has a limited length,
       hence two. -->
  <step name="Merge the changes" when="later" if="not dry_run">
    <sql><![CDATA[
      MERGE INTO <%= target.table %> AS t
      USING (
        SELECT *, 0 AS mr_step, mr_wanted = 1 AND mr_held <= 1 AS mr_stays FROM <%= changes.table %>
        UNION ALL
        SELECT d.*, 1, TRUE FROM <%= changes.table %> AS d
          CROSS JOIN UNNEST(sequence(0, (d.mr_wanted - 1) / 10000)) AS b (mr_block)
          CROSS JOIN UNNEST(sequence(1, least(d.mr_wanted - 10000 * b.mr_block, 10000))) AS n (mr_copy)
        WHERE d.mr_wanted > 1 OR (d.mr_wanted = 1 AND d.mr_held > 1)
      ) AS c
      ON c.mr_step = 0 AND <%= list(known_by, "$match", "\n  AND ") %>
      WHEN MATCHED AND NOT c.mr_stays THEN DELETE
      <% if #values > 0 then %>
      WHEN MATCHED THEN UPDATE SET <%= list(values, "$name = $stored") %>
      <% end %>
      WHEN NOT MATCHED AND c.mr_stays THEN INSERT (<%= names %>)
        VALUES (<%= list(target.columns, "$stored") %>)
    ]]></sql>
  </step>
</module>
