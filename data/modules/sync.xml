<module name="sync" kind="integrate">
  <description>
    The target mirrors the result, deletes included. Only rows that differ are written.
  </description>

  <option name="surrogate" title="Surrogate key">
    The name of a column that is added to the target, and gives each row a number for good.
  </option>
  <option name="sequence" title="Shared sequence">A name under which several targets share one run of those numbers.</option>
  <option name="unknown" title="Unknown member">
    Adds the unknown member: a row with the number -1, no key, and this label in its other texts.
  </option>
  <column name="surrogate" option="surrogate" type="integer" sequence="sequence" unknown="unknown"/>

  <lua><![CDATA[
    update = "UPDATE " .. changes.update_tables .. "\nSET " .. list(target.values, "$assigned = $new")
      .. changes.set_own .. changes.update_from .. "\nWHERE " .. (changes.updated or "")
  ]]></lua>

  <step name="Create the target" when="set-up">
    <sql><![CDATA[<%= target.create %>]]></sql>
  </step>

  <step name="Spell the keys one way" when="set-up" pass="full" if="target.respell">
    <sql><![CDATA[<%= target.respell %>]]></sql>
  </step>

  <step name="Delete repeats of a key" when="set-up" pass="full" counts="deleted"
        if="target.repeated">
    <sql><![CDATA[<%= target.delete_repeated %>]]></sql>
  </step>

  <step name="Load all rows" when="first" counts="inserted">
    <read><![CDATA[<%= result.stream %>]]></read>
    <into><![CDATA[<%= target.table %>]]></into>
  </step>

  <step name="Index the key" pass="full" if="target.create_key">
    <sql><![CDATA[<%= target.create_key %>]]></sql>
    <!-- Only so that the next check can name the key. -->
    <on-conflict><![CDATA[<%= target.create_index %>]]></on-conflict>
  </step>

  <step name="Check the key" when="first" if="target.duplicates">
    <fail-if><![CDATA[<%= target.duplicates %>]]></fail-if>
    <message><![CDATA[<%= duplicate_key %>]]></message>
  </step>

  <step name="Check the key" when="later" if="target.keyed and not changes.touched">
    <fail-if><![CDATA[<%= changes.duplicates %>]]></fail-if>
    <message><![CDATA[<%= duplicate_key %>]]></message>
  </step>

  <step name="Delete the rows that left" when="later" counts="deleted">
    <sql><![CDATA[<%= changes.delete %>]]></sql>
  </step>

  <step name="Update the rows that differ" when="later" counts="updated"
        if="target.keyed and #target.values > 0">
    <sql><![CDATA[<%= update %>]]></sql>
    <!-- Two rows may swap values that are under a unique index. -->
    <on-conflict><![CDATA[
      <% if changes.set_aside then %>
      <%= changes.set_aside %>;
      <% end %>
      <%= update %>
    ]]></on-conflict>
  </step>

  <step name="Insert the new rows" when="later" counts="inserted">
    <sql><![CDATA[
      <%= target.insert %>
      <%= target.technology == "postgresql" and "OVERRIDING SYSTEM VALUE" or "" %>
      <%= changes.inserted %>
    ]]></sql>
  </step>
</module>
