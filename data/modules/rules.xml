<module name="rules" kind="check">
  <description>
    Keeps each row that breaks a rule in a table of rejects, until it passes or leaves the result.
  </description>

  <step name="Create the table of rejects" when="set-up">
    <sql><![CDATA[
      <%= rejects.create %>
      <% if rejects.create_key then %>
      ; <%= rejects.create_key %>
      <% end %>
    ]]></sql>
  </step>

  <step name="Recount the known rejects">
    <sql><![CDATA[<%= rejects.recount %>]]></sql>
  </step>

  <step name="Keep the new rejects">
    <sql><![CDATA[
      INSERT INTO <%= rejects.table %>
        (id, rule, reason, original, source, part, line, copies, run, rejected_at, discarded)
      SELECT c.id, min(c.rule), min(c.reason), min(c.original), min(c.source), min(c.part),
        min(c.line), sum(c.copies), min(c.run), min(c.rejected_at), false
      FROM <%= found.table %> AS c
      WHERE NOT EXISTS (SELECT 1 FROM <%= rejects.table %> AS t WHERE t.id = c.id)
      GROUP BY c.id HAVING sum(c.copies) > 0
    ]]></sql>
  </step>

  <step name="Delete the rejects that went">
    <sql><![CDATA[<%= rejects.delete %>]]></sql>
  </step>

  <step name="Check the reject limit" if="rejects.excess">
    <fail-if><![CDATA[<%= rejects.excess %>]]></fail-if>
    <message><![CDATA[“<%= target.name %>” would have {row} rejects, and its reject-limit is <%= rejects.limit %>. Nothing was loaded. “millrace preview <%= mapping %> --rejects” shows them; mend them, or raise the limit.]]></message>
  </step>
</module>
