/* Entry points that take any bytes, shared by libFuzzer and by the test that replays inputs. */
#pragma once

#include "base/mr-value.h"

/* Aborts if a parser breaks a promise. A NUL follows the @size bytes at @text.
 * Returns: whether the input was accepted. */
typedef gboolean FuzzFunc (const char *text, gsize size);

typedef struct
{
  const char *name; /* also of its folder in inputs/ */
  FuzzFunc *run;
} FuzzTarget;

/* Up to one without a name. */
extern const FuzzTarget fuzz_targets[];

FuzzFunc fuzz_csv, fuzz_excel, fuzz_xsd, fuzz_json;
FuzzFunc fuzz_pgoutput, fuzz_binlog;
FuzzFunc fuzz_template, fuzz_cron, fuzz_value, fuzz_export, fuzz_trino;

/* Takes the next piece, which has two bytes of length before it, low byte first.
 * Returns: (transfer full) (nullable): a copy of its exact size, so that ASan sees an overrun. */
char *fuzz_take_piece (const char **text, gsize *size, gsize *out_length);
/* Reads every byte of @value. */
void fuzz_touch (const MrValue *value);
