USE SCHEMA support.desk;

CREATE ICEBERG TABLE tickets (
  ticket_id NUMBER(18,0) NOT NULL,
  opened_on DATE NOT NULL,
  channel   STRING,
  body      STRING
)
  CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'lake' BASE_LOCATION = 'tickets/';

CREATE ICEBERG TABLE enriched_tickets (
  ticket_id NUMBER(18,0),
  opened_on DATE,
  topic     STRING,
  summary   STRING
)
  CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'lake' BASE_LOCATION = 'enriched_tickets/';

CREATE TABLE outage_reports (
  ticket_id NUMBER(18,0),
  opened_on DATE,
  body      STRING
);

CREATE TABLE ticket_moods (
  ticket_id NUMBER(18,0),
  opened_on DATE,
  mood      STRING
);

CREATE STREAM tickets_to_enrich ON TABLE tickets SHOW_INITIAL_ROWS = TRUE;
CREATE STREAM tickets_to_screen ON TABLE tickets SHOW_INITIAL_ROWS = TRUE;
CREATE STREAM tickets_to_score ON TABLE tickets SHOW_INITIAL_ROWS = TRUE;

-- AI functions in the SELECT list, into Iceberg.
CREATE TASK enrich_tickets WAREHOUSE = ai_wh SCHEDULE = '15 MINUTE' AS
INSERT INTO enriched_tickets
SELECT ticket_id,
       opened_on,
       AI_CLASSIFY(body, ['billing', 'delivery', 'outage', 'other']):labels[0]::STRING,
       AI_COMPLETE('llama3.1-8b', 'Summarise in one sentence: ' || body)::STRING
FROM tickets_to_enrich
WHERE METADATA$ACTION = 'INSERT';

-- An AI function in a filter.
CREATE TASK screen_for_outages WAREHOUSE = ai_wh SCHEDULE = '15 MINUTE' AS
INSERT INTO outage_reports
SELECT ticket_id, opened_on, body
FROM tickets_to_screen
WHERE METADATA$ACTION = 'INSERT'
  AND channel <> 'survey'
  AND AI_FILTER(PROMPT('Does this ticket report an outage? {0}', body));

-- A plain table, whose old answers a frozen region can keep.
CREATE TASK score_tickets WAREHOUSE = ai_wh SCHEDULE = '60 MINUTE' AS
INSERT INTO ticket_moods
SELECT ticket_id, opened_on, AI_SENTIMENT(body):categories[0]:sentiment::STRING
FROM tickets_to_score
WHERE METADATA$ACTION = 'INSERT';
