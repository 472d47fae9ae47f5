/* Each command is in a file of its own, mr-cmd-NAME.c. */
#pragma once

#include "mr-cli.h"

extern const MrCommand mr_command_agent;
extern const MrCommand mr_command_init;
extern const MrCommand mr_command_connect;
extern const MrCommand mr_command_reverse;
extern const MrCommand mr_command_map;
extern const MrCommand mr_command_replicate;
extern const MrCommand mr_command_calendar;
extern const MrCommand mr_command_infer;
extern const MrCommand mr_command_schedule;
extern const MrCommand mr_command_set;
extern const MrCommand mr_command_rule;
extern const MrCommand mr_command_status;
extern const MrCommand mr_command_xref;
extern const MrCommand mr_command_rejects;
extern const MrCommand mr_command_turn;
extern const MrCommand mr_command_variable;
extern const MrCommand mr_command_module;
extern const MrCommand mr_command_list;
extern const MrCommand mr_command_show;
extern const MrCommand mr_command_rename;
extern const MrCommand mr_command_remove;
extern const MrCommand mr_command_backfill;
extern const MrCommand mr_command_check;
extern const MrCommand mr_command_plan;
extern const MrCommand mr_command_preview;
extern const MrCommand mr_command_query;
extern const MrCommand mr_command_profile;
extern const MrCommand mr_command_run;
extern const MrCommand mr_command_verify;
extern const MrCommand mr_command_control;
extern const MrCommand mr_command_reconcile;
extern const MrCommand mr_command_quality;
extern const MrCommand mr_command_runs;
extern const MrCommand mr_command_workflow;
extern const MrCommand mr_command_step;
extern const MrCommand mr_command_advise;
extern const MrCommand mr_command_journals;
extern const MrCommand mr_command_action;
extern const MrCommand mr_command_condition;
extern const MrCommand mr_command_alerts;
extern const MrCommand mr_command_invoke;
extern const MrCommand mr_command_deliveries;
extern const MrCommand mr_command_lineage;
extern const MrCommand mr_command_docs;
extern const MrCommand mr_command_test;
extern const MrCommand mr_command_release;
extern const MrCommand mr_command_releases;
extern const MrCommand mr_command_rollback;
extern const MrCommand mr_command_export;
extern const MrCommand mr_command_import;
extern const MrCommand mr_command_sync;
extern const MrCommand mr_command_diff;
extern const MrCommand mr_command_git;
