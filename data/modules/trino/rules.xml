<module name="rules" kind="check" technologies="trino">
  <description>
    Keeps each row that breaks a rule in a table of rejects, until it passes or leaves the result.
    That table is written by one statement, before the target is.
  </description>

  <step name="Create the table of rejects" when="set-up">
    <sql><![CDATA[<%= rejects.create %>]]></sql>
  </step>

  <step name="Merge the rejects">
    <sql><![CDATA[
      MERGE INTO <%= rejects.table %> AS t
      USING (
        SELECT id, sum(copies) AS copies, min(rule) FILTER (WHERE copies > 0) AS rule,
          min(reason) FILTER (WHERE copies > 0) AS reason, min(original) AS original,
          min(source) AS source, min(part) AS part, min(line) AS line, min(run) AS run,
          min(rejected_at) AS rejected_at
        FROM <%= found.table %> GROUP BY id
      ) AS c
      ON t.id = c.id
      WHEN MATCHED AND t.copies + c.copies <= 0 THEN DELETE
      WHEN MATCHED AND (c.copies <> 0 OR c.line <> t.line OR c.rule <> t.rule OR c.reason <> t.reason)
        THEN UPDATE SET copies = t.copies + c.copies, line = coalesce(c.line, t.line),
          rule = coalesce(c.rule, t.rule), reason = coalesce(c.reason, t.reason)
      WHEN NOT MATCHED AND c.copies > 0
        THEN INSERT (id, rule, reason, original, source, part, line, copies, run, rejected_at, discarded)
        VALUES (c.id, c.rule, c.reason, c.original, c.source, c.part, c.line, c.copies, c.run,
          c.rejected_at, FALSE)
    ]]></sql>
  </step>

  <step name="Check the reject limit" if="rejects.excess">
    <fail-if><![CDATA[<%= rejects.excess %>]]></fail-if>
    <message><![CDATA[“<%= target.name %>” has {row} rejects, and its reject-limit is <%= rejects.limit %>. Nothing was loaded. “millrace rejects <%= mapping %>” shows them; mend them, or raise the limit.]]></message>
  </step>
</module>
