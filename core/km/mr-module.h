/* Knowledge modules: templates of steps, parsed from XML and rendered with Lua. */
#pragma once

#include "model/mr-project.h"

typedef enum
{
  MR_MODULE_CAPTURE,
  MR_MODULE_LOAD,
  MR_MODULE_CHECK,
  MR_MODULE_INTEGRATE,
} MrModuleKind;

typedef enum
{
  MR_ON_TARGET,
  MR_ON_SOURCE,
} MrStepSide;

typedef enum
{
  MR_WHEN_CYCLE,     /* each cycle; the default */
  MR_WHEN_SET_UP,    /* once per run, before the first cycle */
  MR_WHEN_FIRST,     /* a cycle that finds the target empty */
  MR_WHEN_LATER,     /* a cycle that does not */
  MR_WHEN_TEAR_DOWN, /* when the run ends */
  /* Only in modules that capture the changes of one source. These run there. */
  MR_WHEN_CHECK,       /* whether capture is installed as it should be, if the schema may be new */
  MR_WHEN_INSTALL,     /* before a full sync, if a check says that it is not */
  MR_WHEN_SUBSCRIBE,   /* before each full sync */
  MR_WHEN_ACKNOWLEDGE, /* some time after the target has committed */
  MR_WHEN_LISTEN,      /* before a real-time run first waits, to have the source wake it */
  MR_WHEN_PREPARE,     /* before each snapshot of the source, outside any transaction */
  /* A cycle in which a side table's rows reach the target; without one, any later cycle. */
  MR_WHEN_TURN,
} MrStepWhen;

/* A cycle either syncs in full, as each of a batch does, or follows changes. */
typedef enum
{
  MR_PASS_ANY,
  MR_PASS_FULL,
  MR_PASS_CHANGES,
} MrStepPass;

typedef enum
{
  MR_COUNTS_NOTHING,
  MR_COUNTS_INSERTED,
  MR_COUNTS_UPDATED,
  MR_COUNTS_DELETED,
} MrStepCounts;

/* <step name on when pass counts if>, where `if` is a Lua condition. Its children are these
 * templates, and the ones that it has decide what it does. */
typedef enum
{
  MR_PART_SQL,         /* <sql>: statements to run */
  MR_PART_ON_CONFLICT, /* <on-conflict>: statements to run instead if <sql> breaks a unique index */
  MR_PART_READ,        /* <read>: a query, whose rows are streamed… */
  MR_PART_EXCEPT,      /* <except>: …less the rows of this one, as signed rows… */
  MR_PART_INTO,        /* <into>: …into this table */
  MR_PART_FAIL_IF,     /* <fail-if>: a query; any row that it gives stops the run… */
  MR_PART_MESSAGE,     /* <message>: …with this text, where {row} stands for that row */
  MR_PART_RESYNC_IF,   /* <resync-if>: a query; any row calls for a full sync, for <message> */
  MR_PART_POSITION,    /* <position>: a query for one value, which changes when the source does */
  MR_PART_WATERMARK,   /* <watermark>: the same, but the source may change while it stays */
  MR_PART_BIND,        /* <bind>: a query, whose first row gives the parameters :mr_1, :mr_2… */
  MR_PART_BIND_LIST,   /* <bind-list>: a query for integers, which gives :mr_list */
  MR_N_PARTS,
} MrStepPart;

typedef struct
{
  char *name;
  MrStepSide side;
  MrStepWhen when;
  MrStepCounts counts;
  MrStepPass pass;
  const char *given; /* (nullable): it runs only if this parameter is neither NULL nor false */
  char *parts[MR_N_PARTS]; /* without common indentation or blank lines; NULL where absent */
} MrModuleStep;

/* <column>: one that an integrate module adds to its target, and keeps itself. */
typedef struct
{
  const char *name;      /* by which templates know it, and the table too unless… */
  const char *option;    /* (nullable): …this option names it there, or leaves it out */
  const char *condition; /* (nullable): an option without which it is left out */
  MrType type;
  const char *value; /* (nullable): an expression over the mapped columns, for each new row… */
  gboolean updates;  /* …and for each that is updated */
  gboolean is_mark;  /* it is a part of the result, whose rows have the value @current there */
  gboolean current;
  const char
      *sequence;       /* (nullable): it numbers new rows, by the sequence that this option names */
  const char *unknown; /* (nullable): the option that asks for an unknown member, and labels it */
  gboolean is_key;     /* it is the table's key, and the mapping's key may repeat */
} MrModuleColumn;

/* <work>: a work table with the target's columns, and then these. */
typedef struct
{
  const char *name;
  const char *const *columns; /* each a name, a space and a type */
} MrModuleWork;

/* <side>: a table beside the target, in which changes gather. Each names an option, or is NULL. */
typedef struct
{
  const char *every; /* the time between turns; unset, there is no such table */
  const char *view;  /* the name of a view over both tables */
} MrModuleSide;

/* <option picks>: the mapped columns among which an editor lets the user choose. */
typedef enum
{
  MR_PICK_NOTHING,
  MR_PICK_TIME,   /* a date or timestamp */
  MR_PICK_FLAG,   /* a boolean */
  MR_PICK_VALUES, /* any number of those outside the key */
} MrOptionPick;

typedef struct _MrModuleCode MrModuleCode;

/* Immutable, and safe to share between threads. */
typedef struct
{
  char *name;
  char *path; /* finds it: its name, or “postgresql/trigger” for a built-in variant */
  MrModuleKind kind;
  char *description;
  GStrv technologies;      /* empty: any */
  MrPropertySpec *options; /* text, boolean, count or choice */
  char *source;            /* its XML */
  gboolean built_in;
  /* A capture module with `strategies` captures the changes of one source under those; one without
   * compares a whole result with its target. */
  GStrv strategies;
  gboolean
      needs_identity;   /* needs="identity": it serves only sources whose rows can be told apart */
  gboolean needs_flag;  /* needs="flag": and only those among them that declare a flag */
  gboolean needs_table; /* needs="table": it serves tables, even without a key, but no views */
  gboolean needs_log;   /* needs="log": it serves the tables whose server's log can be read */
  gboolean keeps_hash;  /* keeps="hash": a replica holds its source's hash of each row, if any */
  gboolean keeps_nothing; /* keeps="nothing": it finds changes without the replica's table */
  /* From the attribute `follows`: which changes of the result reach the target, inserts aside. */
  gboolean updates, deletes;
  gboolean
      keeps_versions; /* follows="versions": its current rows are the result, beside old ones */
  const char *time_option; /* (nullable): names a column that orders several rows of one key */
  const MrModuleColumn *columns; /* up to one without a name */
  const MrModuleWork *work;      /* likewise */
  MrModuleSide side;
  MrModuleCode *code;
} MrModule;

MrModule *mr_module_parse (const char *source, GError **error);
MrModule *mr_module_ref (MrModule *self);
void mr_module_unref (MrModule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrModule, mr_module_unref)

/* Returns: (transfer full): the project's module @name, or else the built-in one. Built-in modules
 * may have a variant for each technology, which its path finds, or its name if it is all there is.
 */
MrModule *mr_module_find (const MrProject *project, const char *name, GError **error);
/* Returns: (transfer full): the built-in variant of @self for @technology, unless there is none or
 * @self is the project's own and suits it. Otherwise @self. */
MrModule *mr_module_dup_variant (const MrProject *project, const MrModule *self,
                                 const char *technology);
/* Makes @source the built-in module at @path for @project, which must not be shared yet. Where that
 * is not what this Millrace has, the project gains a module object that holds it. */
gboolean mr_module_pin (MrProject *project, const char *path, const char *source, GError **error);
MrModule *mr_module_find_of_kind (const MrProject *project, const char *name, MrModuleKind kind,
                                  GError **error);
/* Whether the modules that @mapping picks exist, are of the right kinds and take its options. */
gboolean mr_mapping_check_modules (const MrProject *project, const MrMapping *mapping,
                                   GError **error);
/* Returns: (transfer container): name -> text, for each option of a target. */
GHashTable *mr_component_dup_options (const MrComponent *component);
/* Returns: (transfer full): every MrModule that parses, by name. */
GPtrArray *mr_module_list (const MrProject *project);
/* Returns: (transfer full): every built-in MrModule, variants included, by path. */
GPtrArray *mr_module_list_built_in (void);
const char *mr_module_kind_get_name (MrModuleKind kind);
/* Whether the target holds the result and nothing else. */
gboolean mr_module_mirrors (const MrModule *self);
/* Whether it may use the global @name. Only a built-in one is known to spell out all that it uses.
 */
gboolean mr_module_may_use (const MrModule *self, const char *name);
/* Returns: (nullable): the text of the option @name (may be NULL) under @options (name -> text), or
 * its default, unless that is empty. */
const char *mr_module_get_option (const MrModule *self, GHashTable *options, const char *name);
/* Returns: (nullable): the name that @column has in the target, if @options add it. */
const char *mr_module_name_column (const MrModule *self, const MrModuleColumn *column,
                                   GHashTable *options);
/* Returns: (nullable): the label of the unknown member, if @options ask for one. */
const char *mr_module_get_unknown (const MrModule *self, GHashTable *options);
/* @option is an index into its options. */
MrOptionPick mr_module_get_pick (const MrModule *self, guint option);
gboolean mr_module_serves (const MrModule *self, MrStrategy strategy);
gboolean mr_module_suits (const MrModule *self, const char *technology);

/* Returns: (transfer full): the MrModuleStep of each step whose condition holds.
 *
 * Each entry of @globals (a{sv}; floating references are sunk) is a global of the templates, with
 * dictionaries and arrays as tables. @options (name -> text; may be NULL) is checked against the
 * module's options, and becomes the typed table `option`. */
GPtrArray *mr_module_render (const MrModule *self, GVariant *globals, GHashTable *options,
                             GError **error);
/* The same for the steps whose MrStepWhen has its bit in @whens. */
GPtrArray *mr_module_render_part (const MrModule *self, guint whens, GVariant *globals,
                                  GHashTable *options, GError **error);
