/* From the declarations of a schema to shapes. libxml2 has accepted the schema, so each reference
 * leads somewhere, and no group or type is made of itself. */
#include "drivers/document/mr-shape.h"
#include "drivers/document/mr-xsd.h"

/* A name that may occur in some content, and its declarations there. */
typedef struct
{
  MrNodeName name;
  GPtrArray *declarations;
  guint most; /* 2: more than once */
  gboolean required;
  const char *fallback;
} Member;

/* What restricts a simple type. The most derived type is met first, and has the last word. */
typedef struct
{
  const char *built_in;
  const char *total_digits, *fraction_digits, *white_space;
} Facets;

static void
member_free (gpointer data)
{
  g_ptr_array_unref (((Member *) data)->declarations);
  g_free (data);
}

static GPtrArray *
members_new (void)
{
  return g_ptr_array_new_with_free_func (member_free);
}

static gboolean
is_true (const xmlNode *node, const char *attribute)
{
  const char *value = mr_xsd_node_get (node, attribute);

  return value != NULL && (*value == 't' || *value == '1');
}

static const xmlNode *
find_part (const xmlNode *node, const char *name)
{
  for (const xmlNode *child = node->children; child != NULL; child = child->next)
    if (mr_xsd_node_is (child, name))
      return child;
  return NULL;
}

/* Returns: (nullable): the extension or restriction by which a complex type has a base. */
static const xmlNode *
find_derivation (const xmlNode *type)
{
  const xmlNode *content = find_part (type, "complexContent");

  content = content != NULL ? content : find_part (type, "simpleContent");
  return content != NULL ? content->children : NULL;
}

static Member *
find_member (const GPtrArray *members, MrNodeName name)
{
  for (guint i = 0; i < members->len; i++)
    {
      Member *member = members->pdata[i];

      if (g_str_equal (member->name.local, name.local)
          && g_str_equal (member->name.space, name.space))
        return member;
    }
  return NULL;
}

static Member *
add_member (GPtrArray *members, MrNodeName name)
{
  Member *member = g_new0 (Member, 1);

  *member = (Member){ name, g_ptr_array_new () };
  g_ptr_array_add (members, member);
  return member;
}

static MrNodeName
get_name (const xmlNode *declaration)
{
  return (MrNodeName){ mr_xsd_node_get (declaration, "name"), mr_xsd_node_get_space (declaration),
                       mr_xsd_node_is (declaration, "attribute") };
}

static const char *
get_fallback (const xmlNode *node)
{
  const char *value = mr_xsd_node_get (node, "default");

  return value != NULL ? value : mr_xsd_node_get (node, "fixed");
}

/* Adds @others, which either follow @members or may stand in their place, and frees them. */
static void
combine (GPtrArray *members, GPtrArray *others, gboolean follow)
{
  for (guint i = 0; i < others->len; i++)
    {
      const Member *other = others->pdata[i];
      Member *member = find_member (members, other->name);

      if (member == NULL)
        {
          member = add_member (members, other->name);
          member->fallback = other->fallback;
        }
      member->most = follow ? MIN (member->most + other->most, 2) : MAX (member->most, other->most);
      member->required |= follow && other->required;
      for (guint d = 0; d < other->declarations->len; d++)
        if (!g_ptr_array_find (member->declarations, other->declarations->pdata[d], NULL))
          g_ptr_array_add (member->declarations, other->declarations->pdata[d]);
    }
  g_ptr_array_unref (others);
}

static GPtrArray *
list_element (const MrXsd *schema, const xmlNode *declaration)
{
  const GPtrArray *substitutes = mr_xsd_get_heirs (schema, declaration);
  GPtrArray *members = members_new ();

  if (!is_true (declaration, "abstract"))
    {
      Member *member = add_member (members, get_name (declaration));

      g_ptr_array_add (member->declarations, (gpointer) declaration);
      member->most = 1;
      member->required = substitutes == NULL;
      member->fallback = get_fallback (declaration);
    }
  for (guint i = 0; substitutes != NULL && i < substitutes->len; i++)
    combine (members, list_element (schema, substitutes->pdata[i]), FALSE);
  return members;
}

/* The elements in @node: a particle, or whatever holds particles. */
static GPtrArray *
list_particles (const MrXsd *schema, const xmlNode *node)
{
  const char *least = mr_xsd_node_get (node, "minOccurs");
  const char *most = mr_xsd_node_get (node, "maxOccurs");
  gboolean is_element = mr_xsd_node_is (node, "element");
  const xmlNode *meant =
      mr_xsd_resolve (schema, is_element ? "element" : "group", node, "ref", NULL);
  gboolean unbounded = most != NULL && strstr (most, "unbounded") != NULL;
  guint64 limit = unbounded ? 2 : most != NULL ? g_ascii_strtoull (most, NULL, 10) : 1;
  GPtrArray *members;

  meant = meant != NULL ? meant : node;
  members = is_element && limit > 0 ? list_element (schema, meant) : members_new ();
  for (const xmlNode *part = meant->children; !is_element && limit > 0 && part != NULL;
       part = part->next)
    if (g_strv_contains ((const char *[]){ "element", "group", "sequence", "choice", "all", NULL },
                         (const char *) part->name))
      combine (members, list_particles (schema, part), !mr_xsd_node_is (meant, "choice"));
  for (guint i = 0; i < members->len; i++)
    {
      Member *member = members->pdata[i];

      member->most = limit > 1 ? 2 : member->most;
      member->required &= least == NULL || g_ascii_strtoull (least, NULL, 10) > 0;
    }
  return members;
}

static const xmlNode *
find_complex_base (const MrXsd *schema, const xmlNode *derivation)
{
  const xmlNode *base =
      derivation != NULL ? mr_xsd_resolve (schema, "type", derivation, "base", NULL) : NULL;

  return base != NULL && mr_xsd_node_is (base, "complexType") ? base : NULL;
}

static GPtrArray *
list_elements (const MrXsd *schema, const xmlNode *type)
{
  const xmlNode *derivation = find_derivation (type);
  const xmlNode *base = find_complex_base (schema, derivation);
  GPtrArray *members = base != NULL && mr_xsd_node_is (derivation, "extension")
                           ? list_elements (schema, base)
                           : members_new ();

  combine (members, list_particles (schema, derivation != NULL ? derivation : type), TRUE);
  return members;
}

/* An attribute takes the place of any that a base has under its name. */
static void
add_attributes (const MrXsd *schema, const xmlNode *holder, GPtrArray *members)
{
  for (const xmlNode *node = holder->children; node != NULL; node = node->next)
    {
      const char *use = mr_xsd_node_get (node, "use");
      const xmlNode *meant = mr_xsd_resolve (schema, (const char *) node->name, node, "ref", NULL);
      Member *member;

      if (mr_xsd_node_is (node, "attributeGroup") && meant != NULL)
        add_attributes (schema, meant, members);
      meant = meant != NULL ? meant : node;
      if (!mr_xsd_node_is (node, "attribute") || mr_xsd_node_get (meant, "name") == NULL)
        continue;
      member = find_member (members, get_name (meant));
      member = member != NULL ? member : add_member (members, get_name (meant));
      g_ptr_array_set_size (member->declarations, 0);
      g_ptr_array_add (member->declarations, (gpointer) meant);
      member->most = 1;
      member->required = g_strcmp0 (use, "required") == 0;
      member->fallback = get_fallback (node) != NULL ? get_fallback (node) : get_fallback (meant);
      if (g_strcmp0 (use, "prohibited") == 0)
        g_ptr_array_remove (members, member);
    }
}

static GPtrArray *
list_attributes (const MrXsd *schema, const xmlNode *type)
{
  const xmlNode *derivation = find_derivation (type);
  const xmlNode *base = find_complex_base (schema, derivation);
  GPtrArray *members = base != NULL ? list_attributes (schema, base) : members_new ();

  add_attributes (schema, derivation != NULL ? derivation : type, members);
  return members;
}

/* Returns: (nullable): the type of an element or attribute, unless that is built in. */
static const xmlNode *
find_type (const MrXsd *schema, const xmlNode *declaration, const char **out_built_in)
{
  const xmlNode *type = find_part (declaration, "complexType");
  const xmlNode *head;

  if (mr_xsd_node_get (declaration, "type") != NULL)
    return mr_xsd_resolve (schema, "type", declaration, "type", out_built_in);
  type = type != NULL ? type : find_part (declaration, "simpleType");
  head = mr_xsd_resolve (schema, "element", declaration, "substitutionGroup", NULL);
  return type == NULL && head != NULL ? find_type (schema, head, out_built_in) : type;
}

static void
take_facet (const xmlNode *derivation, const char *name, const char **place)
{
  const xmlNode *facet = find_part (derivation, name);

  if (*place == NULL && facet != NULL)
    *place = mr_xsd_node_get (facet, "value");
}

static void
gather_facets (const MrXsd *schema, const xmlNode *type, Facets *facets)
{
  while (type != NULL)
    {
      const xmlNode *derivation =
          mr_xsd_node_is (type, "simpleType") ? type->children : find_derivation (type);

      if (derivation == NULL || mr_xsd_node_is (derivation, "list")
          || mr_xsd_node_is (derivation, "union"))
        {
          facets->built_in =
              derivation != NULL && mr_xsd_node_is (derivation, "list") ? "token" : "string";
          return;
        }
      take_facet (derivation, "totalDigits", &facets->total_digits);
      take_facet (derivation, "fractionDigits", &facets->fraction_digits);
      take_facet (derivation, "whiteSpace", &facets->white_space);
      type = find_part (derivation, "simpleType");
      if (type == NULL)
        type = mr_xsd_resolve (schema, "type", derivation, "base", &facets->built_in);
    }
}

static MrType
type_of_decimal (const Facets *facets)
{
  guint64 total =
      facets->total_digits != NULL ? g_ascii_strtoull (facets->total_digits, NULL, 10) : G_MAXINT;
  guint64 scale = facets->fraction_digits != NULL
                      ? g_ascii_strtoull (facets->fraction_digits, NULL, 10)
                      : G_MAXINT;

  if (scale == 0)
    return mr_type_of (MR_KIND_INTEGER);
  /* A value without a fraction may spend all its digits before the point. */
  return total + scale <= MR_DECIMAL_NARROW_DIGITS
             ? mr_type_decimal ((int) (total + scale), (int) scale)
             : mr_type_of (MR_KIND_DECIMAL);
}

static MrType
type_of_facets (const Facets *facets, MrForm *out_form)
{
  static const struct
  {
    const char *pattern;
    MrKind kind;
    MrForm form;
  } types[] = {
    { "string", MR_KIND_TEXT },
    { "normalizedString", MR_KIND_TEXT, MR_FORM_REPLACE },
    { "any*Type", MR_KIND_NULL },
    { "boolean", MR_KIND_BOOLEAN },
    { "decimal", MR_KIND_DECIMAL },
    { "*nteger", MR_KIND_INTEGER },
    { "unsigned*", MR_KIND_INTEGER },
    { "long", MR_KIND_INTEGER },
    { "int", MR_KIND_INTEGER },
    { "short", MR_KIND_INTEGER },
    { "byte", MR_KIND_INTEGER },
    { "float", MR_KIND_FLOAT },
    { "double", MR_KIND_FLOAT },
    { "date", MR_KIND_DATE },
    { "time", MR_KIND_TIME },
    { "dateTime", MR_KIND_TIMESTAMPTZ },
    { "base64Binary", MR_KIND_BYTES },
    { "hexBinary", MR_KIND_BYTES, MR_FORM_HEX },
    { "*", MR_KIND_TEXT, MR_FORM_COLLAPSE },
  };
  gsize i = 0;

  while (!g_pattern_match_simple (types[i].pattern, facets->built_in))
    i++;
  *out_form = types[i].form;
  if (types[i].kind == MR_KIND_TEXT && facets->white_space != NULL && *facets->white_space != 'p')
    *out_form = *facets->white_space == 'r' ? MR_FORM_REPLACE : MR_FORM_COLLAPSE;
  return types[i].kind == MR_KIND_DECIMAL ? type_of_decimal (facets) : mr_type_of (types[i].kind);
}

static gboolean
is_mixed (const MrXsd *schema, const xmlNode *type)
{
  const xmlNode *content = find_part (type, "complexContent");
  const xmlNode *base = content != NULL ? find_complex_base (schema, content->children) : NULL;

  return is_true (type, "mixed") || (content != NULL && is_true (content, "mixed"))
         || (base != NULL && mr_xsd_node_is (content->children, "extension")
             && is_mixed (schema, base));
}

static void
describe_value (MrShape *shape, const xmlNode *declaration)
{
  Facets facets = { "anyType" };
  const xmlNode *type = find_type (shape->schema, declaration, &facets.built_in);
  MrType own = mr_type_of (MR_KIND_TEXT);
  MrForm form = MR_FORM_PLAIN;

  shape->is_nillable |= is_true (declaration, "nillable");
  if (type != NULL && mr_xsd_node_is (type, "complexType")
      && find_part (type, "simpleContent") == NULL)
    {
      shape->identity = shape->declarations->len == 1 ? type : NULL;
      if (!is_mixed (shape->schema, type))
        return;
      shape->is_mixed = TRUE;
    }
  else
    {
      gather_facets (shape->schema, type, &facets);
      own = type_of_facets (&facets, &form);
    }
  /* Derived types may each declare the name in their own way. */
  if (shape->has_value && (!mr_type_equal (own, shape->type) || form != shape->form))
    {
      own = mr_type_of (MR_KIND_TEXT);
      form = MR_FORM_PLAIN;
    }
  shape->has_value = TRUE;
  shape->type = own;
  shape->form = form;
}

static void
add_children (MrShape *shape, GPtrArray *members)
{
  for (guint i = 0; i < members->len; i++)
    {
      const Member *member = members->pdata[i];
      MrShape *child = mr_shape_add_child (shape, &member->name);

      child->schema = shape->schema;
      child->declarations = g_ptr_array_ref (member->declarations);
      child->repeats = member->most > 1;
      child->required = member->required;
      child->fallback = member->fallback;
      for (guint d = 0; d < member->declarations->len; d++)
        describe_value (child, member->declarations->pdata[d]);
      for (MrShape *above = shape; child->identity != NULL && above != NULL; above = above->parent)
        if (above->identity == child->identity)
          child->outer = above;
    }
  g_ptr_array_unref (members);
}

/* Adds what xsi:type can bring. Returns: whether any type that it can name extends @type. */
static gboolean
add_derived (const MrXsd *schema, const xmlNode *type, GPtrArray *attributes, GPtrArray *elements)
{
  const GPtrArray *heirs = mr_xsd_get_heirs (schema, type);
  gboolean extended = FALSE;

  for (guint i = 0; heirs != NULL && i < heirs->len; i++)
    {
      GPtrArray *own = list_attributes (schema, heirs->pdata[i]);

      /* An element of another type would not have this default. */
      for (guint a = 0; a < own->len; a++)
        ((Member *) own->pdata[a])->fallback = NULL;
      if (mr_xsd_node_is (find_derivation (heirs->pdata[i]), "extension"))
        {
          combine (attributes, g_ptr_array_ref (own), FALSE);
          combine (elements, list_elements (schema, heirs->pdata[i]), FALSE);
          extended = TRUE;
        }
      g_ptr_array_unref (own);
      extended |= add_derived (schema, heirs->pdata[i], attributes, elements);
    }
  return extended;
}

static void
expand_top (MrShape *shape)
{
  guint n_roots;
  const GPtrArray *elements = mr_xsd_get_elements (shape->schema, &n_roots);
  GPtrArray *members = members_new ();

  for (guint i = 0; i < elements->len; i++)
    {
      Member *member = add_member (members, get_name (elements->pdata[i]));

      g_ptr_array_add (member->declarations, elements->pdata[i]);
      member->required = n_roots == 0 || i < n_roots;
    }
  add_children (shape, members);
}

void
mr_xsd_expand (MrShape *shape)
{
  GPtrArray *attributes, *elements;
  gboolean extended = FALSE;

  if (shape->parent == NULL)
    {
      expand_top (shape);
      return;
    }
  attributes = members_new ();
  elements = members_new ();
  for (guint d = 0; d < shape->declarations->len; d++)
    {
      const xmlNode *type = find_type (shape->schema, shape->declarations->pdata[d], NULL);
      gboolean alone = shape->declarations->len == 1;

      if (type == NULL || !mr_xsd_node_is (type, "complexType"))
        continue;
      combine (attributes, list_attributes (shape->schema, type), alone);
      combine (elements, list_elements (shape->schema, type), alone);
      extended |= add_derived (shape->schema, type, attributes, elements);
    }
  if (extended)
    {
      MrShape *child = mr_shape_add_child (shape, &(MrNodeName){ MR_DOCUMENT_XSI_TYPE, "", TRUE });

      child->has_value = TRUE;
      child->type = mr_type_of (MR_KIND_TEXT);
    }
  add_children (shape, attributes);
  add_children (shape, elements);
}
