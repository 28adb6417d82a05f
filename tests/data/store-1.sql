SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA cronwright;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE cronwright.api_keys (
    id text NOT NULL,
    user_name text NOT NULL,
    digest text NOT NULL,
    state bigint NOT NULL,
    created_at bigint NOT NULL,
    created_by text NOT NULL
);
CREATE TABLE cronwright.audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    project text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE cronwright.calendars (
    digest text NOT NULL,
    content text NOT NULL
);
CREATE TABLE cronwright.counters (
    name text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE cronwright.cronwright (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE cronwright.deployed_files (
    project text NOT NULL,
    version bigint NOT NULL,
    name text NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE cronwright.deployments (
    project text NOT NULL,
    version bigint NOT NULL,
    deployed_at bigint NOT NULL,
    deployed_by text NOT NULL,
    digest text NOT NULL,
    path text NOT NULL,
    directory text NOT NULL,
    timezone text NOT NULL
);
CREATE TABLE cronwright.entries (
    id bigint NOT NULL,
    flow_id bigint NOT NULL,
    key text NOT NULL
);
CREATE TABLE cronwright.flows (
    id bigint NOT NULL,
    project text NOT NULL,
    name text NOT NULL,
    deployed bigint NOT NULL,
    active bigint NOT NULL,
    deployed_at bigint NOT NULL,
    success_within bigint,
    retain_age bigint NOT NULL,
    retain_runs bigint NOT NULL,
    pruned_through bigint
);
CREATE TABLE cronwright.grants (
    user_name text NOT NULL,
    project text NOT NULL,
    role bigint NOT NULL
);
CREATE TABLE cronwright.health (
    flow_id bigint NOT NULL,
    last_success_tick bigint,
    last_success_at bigint,
    last_success_run bigint,
    last_failure_run bigint,
    failures bigint,
    missed bigint,
    missed_at bigint,
    missed_reason text,
    dropped bigint,
    alerted bigint
);
CREATE TABLE cronwright.logs (
    run_id bigint NOT NULL,
    sequence bigint NOT NULL,
    chunk text NOT NULL
);
CREATE TABLE cronwright.notices (
    project text NOT NULL,
    run_id bigint NOT NULL,
    status bigint NOT NULL
);
CREATE TABLE cronwright.outages (
    project text NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL
);
CREATE TABLE cronwright.pauses (
    flow_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint,
    reason text NOT NULL
);
CREATE TABLE cronwright.periods (
    entry_id bigint NOT NULL,
    timetable text NOT NULL,
    calendar text NOT NULL,
    since bigint NOT NULL,
    until bigint
);
CREATE TABLE cronwright.private_stores (
    project text NOT NULL,
    store text NOT NULL,
    owner text NOT NULL
);
CREATE TABLE cronwright.projects (
    name text NOT NULL,
    path text NOT NULL,
    version bigint NOT NULL,
    deployed bigint NOT NULL,
    max_size bigint NOT NULL,
    accounted_through bigint NOT NULL,
    leader bigint DEFAULT 0 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    problem text DEFAULT ''::text NOT NULL,
    corrected_at bigint,
    corrected_by bigint
);
CREATE TABLE cronwright.replicas (
    id bigint NOT NULL,
    name text NOT NULL,
    state bigint NOT NULL,
    projects text NOT NULL,
    since bigint NOT NULL,
    seen_at bigint NOT NULL,
    skew bigint NOT NULL
);
CREATE TABLE cronwright.runs (
    id bigint NOT NULL,
    flow_id bigint NOT NULL,
    entry_id bigint,
    kind bigint NOT NULL,
    status bigint NOT NULL,
    attempt bigint NOT NULL,
    try_number bigint NOT NULL,
    first_attempt bigint NOT NULL,
    count bigint NOT NULL,
    scheduled_at bigint NOT NULL,
    last_scheduled_at bigint,
    ready_at bigint,
    started_at bigint,
    finished_at bigint,
    replica bigint NOT NULL,
    version bigint NOT NULL,
    reason text NOT NULL,
    initiator text NOT NULL,
    input text NOT NULL
);
CREATE TABLE cronwright.secrets (
    project text NOT NULL,
    name text NOT NULL,
    sealed bytea NOT NULL,
    owner text NOT NULL,
    updated_at bigint NOT NULL,
    updated_by text NOT NULL
);
CREATE TABLE cronwright.sign_ins (
    digest text NOT NULL,
    is_link bigint NOT NULL,
    owner text NOT NULL,
    key_id text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE cronwright.stops (
    run_id bigint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE cronwright.stored_values (
    project text NOT NULL,
    store text NOT NULL,
    key bytea NOT NULL,
    json text NOT NULL,
    updated_at bigint NOT NULL,
    expires_at bigint
);
CREATE TABLE cronwright.web_addresses (
    replica text NOT NULL,
    url text NOT NULL
);
COPY cronwright.api_keys (id, user_name, digest, state, created_at, created_by) FROM stdin;
052ea2340781	ops	c3c56fe8a938807c088dcc25657b57b4a9baf83fc94ea1d1789aca3d656569c4	0	1709294400302455	os:root
\.
COPY cronwright.audit (id, at, actor, action, project, detail) FROM stdin;
1	1709294400241107	os:root	secret set	jobs	token
2	1709294400273604	os:root	user add	jobs	ops as operator
3	1709294400302647	os:root	key create		052ea2340781 for ops
4	1709294400335288	os:root	secret set	jobs	own, private to ops
5	1709294400374788	os:root	deploy	jobs	version 1 from /srv/jobs.yaml
6	1709294400476998	os:root	pause	jobs	rests: for the winter
7	1709294400502868	os:root	state set	jobs	"cursor" in default
8	1709294400528229	os:root	state private	jobs	payroll, to ops
9	1709294400555358	os:root	trigger	jobs	breaks, run 79b97f4a7c15
10	1709294400582837	os:root	trigger	jobs	late, run 6d2c7ddf743f
11	1709294400609066	os:root	trigger	jobs	slow, run e6e5fd29f054
12	1709294400658755	os:root	cancel	jobs	slow, run e6e5fd29f054
13	1709294400763692	os:root	trigger	jobs	slow, run 609f7c746c69
14	1709295001798188	os:root	backfill	jobs	tick, 1 tick from 2024-03-01T12:00:02Z to 2024-03-01T12:00:02Z
15	1709295001926727	os:root	trigger	jobs	slow, run a824f612c926
16	1709295001969880	os:root	trigger	jobs	slow, run 21de755d453b
\.
COPY cronwright.calendars (digest, content) FROM stdin;
d6b9207620d6cdc512eb3e7991e1786a04b5ae74705bf0f36ce25fd73006192a	0 0 2023-12-25 45283,1, office
\.
COPY cronwright.counters (name, value) FROM stdin;
audit	16
entries	4
flows	7
replicas	2
runs	17
\.
COPY cronwright.cronwright (name, value) FROM stdin;
format	1
id	30e3d1bdee6c91bdb2b1
key	7a706c3777823e2badc822a22039d1ac
\.
COPY cronwright.deployed_files (project, version, name, content) FROM stdin;
jobs	1	jobs.yaml	\\x63616c656e646172733a205b7b6e616d653a206f66666963652c20636c6f73656444617465733a205b323032332d31322d32355d7d5d0a666c6f77733a0a20202d206e616d653a207469636b0a202020207363686564756c653a20222a202a202a202a202a202a220a20202020636174636855703a207b77696e646f773a2031682c206d61783a20327d0a2020202070726f636573733a205b7b747970653a206c6f672c206d6573736167653a2027227469636b2022202b20737472696e67286576656e742e66697265417429277d5d0a20202d207b6e616d653a2072657374732c207363686564756c653a20222a202a202a202a202a202a222c2063616c656e6461723a206f66666963652c2070726f636573733a205b747970653a206c6f675d7d0a20202d206e616d653a20627265616b730a2020202072657472793a207b617474656d7074733a20322c2064656c61793a2031737d0a20202020616c6572743a20706167650a2020202070726f636573733a205b7b747970653a206661696c2c206d6573736167653a2027226f6e20707572706f736522277d5d0a20202d207b6e616d653a20706167652c2070726f636573733a205b7b747970653a206c6f672c206d6573736167653a20626f64792e63617573657d5d7d0a20202d207b6e616d653a206c6174652c2074696d656f75743a2031732c2070726f636573733a205b7b747970653a20736c6565702c206475726174696f6e3a2031687d5d7d0a20202d206e616d653a20736c6f770a202020206f7665726c61703a2071756575650a2020202070726f636573733a205b7b747970653a206c6f672c206d6573736167653a202722736c6f772022202b20626f64792e776f7264277d2c207b747970653a20736c6565702c206475726174696f6e3a2031687d5d0a20202d207b6e616d653a2072657665616c2c2070726f636573733a205b7b747970653a206c6f672c206d6573736167653a2027686578456e636f6465287365637265742822746f6b656e222929277d5d7d0a
\.
COPY cronwright.deployments (project, version, deployed_at, deployed_by, digest, path, directory, timezone) FROM stdin;
jobs	1	1709294400374344	os:root	3558b0a214b9af787d6f49c6a753f1c1b38fb4b19b5cef3f6d93541619212bdd	/srv/jobs.yaml	/srv	UTC
\.
COPY cronwright.entries (id, flow_id, key) FROM stdin;
1	1	* * * * * * zone=UTC
2	2	* * * * * * zone=UTC
\.
COPY cronwright.flows (id, project, name, deployed, active, deployed_at, success_within, retain_age, retain_runs, pruned_through) FROM stdin;
1	jobs	tick	1	1	1709294400374344	\N	2592000000000	10000	\N
2	jobs	rests	1	1	1709294400374344	\N	2592000000000	10000	\N
3	jobs	breaks	1	1	1709294400374344	\N	2592000000000	10000	\N
4	jobs	page	1	1	1709294400374344	\N	2592000000000	10000	\N
5	jobs	late	1	1	1709294400374344	\N	2592000000000	10000	\N
6	jobs	slow	1	1	1709294400374344	\N	2592000000000	10000	\N
7	jobs	reveal	1	1	1709294400374344	\N	2592000000000	10000	\N
\.
COPY cronwright.grants (user_name, project, role) FROM stdin;
ops	jobs	1
\.
COPY cronwright.health (flow_id, last_success_tick, last_success_at, last_success_run, last_failure_run, failures, missed, missed_at, missed_reason, dropped, alerted) FROM stdin;
1	1709295002000000	1709295002002631	16	0	0	597	1709295001642564	no server from 12:00 to 12:10, and only the newest 2 ticks are caught up	0	0
3	\N	\N	0	2	1	0	\N		0	1
4	1709294401000000	1709294401559977	8	0	0	0	\N		0	0
5	\N	\N	0	3	1	0	\N		0	0
6	\N	\N	0	5	1	0	\N		0	0
\.
COPY cronwright.logs (run_id, sequence, chunk) FROM stdin;
1	0	[1709294400557556,8,14,0,"fail: on purpose"],
2	0	[1709294401558496,8,16,0,"fail: on purpose"],
3	0	[1709294401584875,8,1000092,0,"sleep: timed out after 1s"],
4	0	[1709294400612499,1,0,0,"slow cancelled"],[1709294400612721,7,251,0,"log"],[1709294400660797,8,48064,0,"sleep: cancelled by os:root"],
5	0	[1709294400771315,1,0,0,"slow interrupted"],[1709294400771358,7,73,0,"log"],
6	0	[1709294401001112,1,0,0,"tick 2024-03-01T12:00:01Z"],[1709294401001182,7,117,0,"log"],
8	0	[1709294401559934,1,0,0,"failed"],[1709294401559969,7,51,0,"log"],
10	0	[1709295001643634,1,0,0,"tick 2024-03-01T12:10:00Z"],[1709295001643846,7,270,0,"log"],
11	0	[1709295001643899,1,0,0,"tick 2024-03-01T12:10:01Z"],[1709295001643997,7,108,0,"log"],
13	0	[1709295001800969,1,0,0,"tick 2024-03-01T12:00:02Z"],[1709295001801022,7,85,0,"log"],
14	0	[1709295001929163,1,0,0,"slow running"],[1709295001929236,7,88,0,"log"],
16	0	[1709295002002583,1,0,0,"tick 2024-03-01T12:10:02Z"],[1709295002002623,7,68,0,"log"],
\.
COPY cronwright.notices (project, run_id, status) FROM stdin;
\.
COPY cronwright.outages (project, since, until) FROM stdin;
jobs	1709294401585086	1709295001642564
\.
COPY cronwright.pauses (flow_id, since, until, reason) FROM stdin;
2	1709294400476787	\N	paused by os:root: for the winter
\.
COPY cronwright.periods (entry_id, timetable, calendar, since, until) FROM stdin;
1	zone=UTC | * * * * * *		1709294400374344	\N
2	zone=UTC closed=skip | * * * * * *	d6b9207620d6cdc512eb3e7991e1786a04b5ae74705bf0f36ce25fd73006192a	1709294400374344	\N
\.
COPY cronwright.private_stores (project, store, owner) FROM stdin;
jobs	payroll	ops
\.
COPY cronwright.projects (name, path, version, deployed, max_size, accounted_through, leader, epoch, revision, problem, corrected_at, corrected_by) FROM stdin;
jobs	/srv/jobs.yaml	1	1	1073741824	1709295002179380	2	3	2		\N	\N
\.
COPY cronwright.replicas (id, name, state, projects, since, seen_at, skew) FROM stdin;
1	host:3773	0	jobs	1709294400374084	1709294400377791	0
2	host:3803	0	jobs	1709295001638016	1709295001640035	0
\.
COPY cronwright.runs (id, flow_id, entry_id, kind, status, attempt, try_number, first_attempt, count, scheduled_at, last_scheduled_at, ready_at, started_at, finished_at, replica, version, reason, initiator, input) FROM stdin;
1	3	\N	3	3	1	1	0	1	1709294400000000	\N	\N	1709294400556841	1709294400557577	1	1	block "fail": on purpose	os:root	{"vars":{}}
2	3	\N	4	3	2	2	1	1	1709294400000000	\N	1709294401557577	1709294401557619	1709294401558517	1	1	block "fail": on purpose	os:root	{"vars":{}}
3	5	\N	3	4	1	1	0	1	1709294400000000	\N	\N	1709294400584233	1709294401584941	1	1	block "sleep": timed out after 1s	os:root	{"vars":{}}
4	6	\N	3	5	1	1	0	1	1709294400000000	\N	\N	1709294400610697	1709294400660851	1	1	cancelled by os:root	os:root	sealed:A4Jb366qrZ8RGV1WSwx5AxjP7mMpiK/x4/aw1+QnVpez3dwbTTQAY1hW1hd9cNUc1fhDekKAu9ki53WqSnEa85EiOFrk1yraksf8eNASAhzchF8p6y6I+OGoWqx8D4s0qrbUwyWaOkQ=
5	6	\N	3	6	1	1	0	1	1709294400000000	\N	\N	1709294400767400	1709295001642382	1	1	its server went away while it was running	os:root	sealed:A2Ecz6AMtdoshy6gHbQIFcRHAtgRoG2Q9tswz3XnoWjCHML7JAgcfdm9ST2tqPXQUS1EUNEQ+JTs/EVe5OE0LmHKY7rCkRINUc999wt+X7ldAaVbgZO2GKL8F65aVmUEEEr2rkpjUYw=
6	1	1	0	2	1	1	0	1	1709294401000000	\N	\N	1709294401000041	1709294401001190	1	1			
7	2	2	0	7	1	1	0	1	1709294401000000	\N	\N	\N	\N	0	0	paused by os:root: for the winter		
8	4	\N	5	2	1	1	0	1	1709294401000000	\N	\N	1709294401558612	1709294401559977	1	1			{"body":{"flow":"jobs/breaks","cause":"failed","reason":"block \\"fail\\": on purpose","tick":"2024-03-01T12:00:00Z","count":1,"lastSuccessAt":null,"summary":"jobs/breaks failed: block \\"fail\\": on purpose","incidents":[{"flow":"jobs/breaks","cause":"failed","reason":"block \\"fail\\": on purpose","tick":"2024-03-01T12:00:00Z","count":1,"lastSuccessAt":null}]},"about":2}
9	1	1	0	8	1	1	0	598	1709294402000000	1709294999000000	\N	\N	\N	0	0	no server from 12:00 to 12:10, and only the newest 2 ticks are caught up		
10	1	1	1	2	1	1	0	1	1709295000000000	\N	\N	1709295001642564	1709295001643857	2	1			
11	1	1	1	2	1	1	0	1	1709295001000000	\N	\N	1709295001642564	1709295001644003	2	1			
12	2	2	0	7	1	1	0	600	1709294402000000	1709295001000000	\N	\N	\N	0	0	paused by os:root: for the winter		
13	1	1	2	2	2	1	0	1	1709294402000000	\N	\N	1709295001800278	1709295001801029	2	1		os:root	
14	6	\N	3	1	1	1	0	1	1709295001000000	\N	\N	1709295001928570	\N	2	1		os:root	sealed:mKdkIT08bmjkmBiTkqWkbci1hmRpahHxeVAvgNCoqwVbnZ5yYEGhmxUZKu4HxQeTDF/aXaEz9vAgljefBtAXoN8dVbr8Yx8f4JSTVHHUOcMMItWLXmlPz+lsow5j49dOtOTTNz+7m2w=
15	6	\N	3	0	1	1	0	1	1709295001000000	\N	\N	\N	\N	0	0		os:root	sealed:HMhqR8m5bBYDNSQFaxw+n2U2h+3CRPucEdaqHNRoznE8PLBvSi47HhXPA1P7dahiPXYIYiKo8Pkh/mbKv44DEd9GIYT0xgJUZeTL2mmntJiHjZ/cFM4UJb0qn9NLoRiJKB4j9qRfSBM=
16	1	1	0	2	1	1	0	1	1709295002000000	\N	\N	1709295002000031	1709295002002631	2	1			
17	2	2	0	7	1	1	0	1	1709295002000000	\N	\N	\N	\N	0	0	paused by os:root: for the winter		
\.
COPY cronwright.secrets (project, name, sealed, owner, updated_at, updated_by) FROM stdin;
jobs	token	\\x86b15fc1330f71299d92b98f3ecaf44d3afc353613f83a8e804d72ebeceb4cebdd2535ed46641dc6cb145a3456a93150794f83432b7d08d9a897731eecbdcd4c95a86558623e457b12d9cfad32519939aaaf714e3c465e6dd5d2e225df4df89b41dafbcd4bdfe3bf		1709294400240868	os:root
jobs	own	\\x7784876498fae304bb9afecf365b5445e6c5bf417be5571960a19a3f09619037995f50836b0f571916800b70f949f57b8986df77c9045899940730a8f0c72efba2de3bdb7bc1e3896529e10669f39a3ae240392e0439cc2c49125682a0233b6739f7702dc8a422a3	ops	1709294400334868	os:root
\.
COPY cronwright.sign_ins (digest, is_link, owner, key_id, expires_at) FROM stdin;
\.
COPY cronwright.stops (run_id, reason) FROM stdin;
4	cancelled by os:root
\.
COPY cronwright.stored_values (project, store, key, json, updated_at, expires_at) FROM stdin;
jobs	default	\\x637572736f72	{"page":3,"name":"Größe"}	1709294400502696	\N
\.
COPY cronwright.web_addresses (replica, url) FROM stdin;
\.
ALTER TABLE ONLY cronwright.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cronwright.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cronwright.calendars
    ADD CONSTRAINT calendars_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY cronwright.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY cronwright.cronwright
    ADD CONSTRAINT cronwright_pkey PRIMARY KEY (name);
ALTER TABLE ONLY cronwright.deployed_files
    ADD CONSTRAINT deployed_files_pkey PRIMARY KEY (project, version, name);
ALTER TABLE ONLY cronwright.deployments
    ADD CONSTRAINT deployments_pkey PRIMARY KEY (project, version);
ALTER TABLE ONLY cronwright.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cronwright.flows
    ADD CONSTRAINT flows_name_project_key UNIQUE (name, project);
ALTER TABLE ONLY cronwright.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cronwright.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (user_name, project);
ALTER TABLE ONLY cronwright.health
    ADD CONSTRAINT health_pkey PRIMARY KEY (flow_id);
ALTER TABLE ONLY cronwright.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (run_id, sequence);
ALTER TABLE ONLY cronwright.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (project, run_id, status);
ALTER TABLE ONLY cronwright.private_stores
    ADD CONSTRAINT private_stores_pkey PRIMARY KEY (project, store);
ALTER TABLE ONLY cronwright.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (name);
ALTER TABLE ONLY cronwright.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cronwright.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cronwright.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (project, name);
ALTER TABLE ONLY cronwright.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY cronwright.stops
    ADD CONSTRAINT stops_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY cronwright.stored_values
    ADD CONSTRAINT stored_values_pkey PRIMARY KEY (project, store, key);
ALTER TABLE ONLY cronwright.web_addresses
    ADD CONSTRAINT web_addresses_pkey PRIMARY KEY (replica);
CREATE INDEX entries_by_flow ON cronwright.entries USING btree (flow_id);
CREATE INDEX pauses_by_flow ON cronwright.pauses USING btree (flow_id);
CREATE INDEX periods_by_entry ON cronwright.periods USING btree (entry_id);
CREATE INDEX replicas_alive ON cronwright.replicas USING btree (id) WHERE (state <> 0);
CREATE INDEX runs_by_flow ON cronwright.runs USING btree (((id / 32768)), flow_id, id);
CREATE INDEX runs_by_status ON cronwright.runs USING btree (status, id) WHERE (status <> 2);
CREATE UNIQUE INDEX runs_by_tick ON cronwright.runs USING btree (scheduled_at, entry_id, attempt);
CREATE INDEX runs_on_offer ON cronwright.runs USING btree (id) WHERE (replica = '-1'::integer);
CREATE INDEX runs_stretches ON cronwright.runs USING btree (flow_id, last_scheduled_at) WHERE (last_scheduled_at IS NOT NULL);
CREATE INDEX stored_values_by_expiry ON cronwright.stored_values USING btree (expires_at) WHERE (expires_at IS NOT NULL);
