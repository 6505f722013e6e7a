USE ROLE transformer;
USE SCHEMA shop.ops;

CREATE TABLE failed_payments (
  payment_id INT,
  amount     NUMBER(10,2)
);

CREATE TASK report_failed_payments
  WAREHOUSE = transform_wh
  SCHEDULE = '5 MINUTE'
  WHEN SYSTEM$STREAM_HAS_DATA('shop.raw.payments_stream')
AS
BEGIN
  INSERT INTO failed_payments
  SELECT payment_id, amount FROM shop.raw.payments_stream WHERE METADATA$ACTION = 'INSERT' AND status = 'failed';
  CALL SYSTEM$SEND_EMAIL('ops_mail', 'payments@example.com', 'Payments changed', 'See SHOP.OPS.FAILED_PAYMENTS.');
END;

CREATE TASK purge_page_views WAREHOUSE = transform_wh SCHEDULE = 'USING CRON 0 3 * * * UTC' AS
DELETE FROM shop.raw.page_views WHERE viewed_at < DATEADD(day, -30, CURRENT_DATE);
