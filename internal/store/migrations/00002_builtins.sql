-- +goose Up
INSERT INTO task_transition (old_status, new_status, by_user) VALUES
    ('New', 'Stopping', TRUE), ('New', 'Terminated', TRUE), ('New', 'Pending', FALSE),
    ('Pending', 'Stopping', TRUE), ('Pending', 'Terminated', TRUE), ('Pending', 'In Progress', FALSE),
    ('Pending', 'Completed', FALSE), ('Pending', 'Completed With Errors', FALSE), ('Pending', 'Failed', FALSE),
    ('In Progress', 'Stopping', TRUE), ('In Progress', 'Terminated', TRUE),
    ('In Progress', 'Completed', FALSE), ('In Progress', 'Completed With Errors', FALSE), ('In Progress', 'Failed', FALSE),
    ('Stopping', 'Terminated', TRUE), ('Stopping', 'Stopped', FALSE),
    ('Stopping', 'Completed', FALSE), ('Stopping', 'Completed With Errors', FALSE), ('Stopping', 'Failed', FALSE),
    ('Pending', 'Validated', FALSE), ('In Progress', 'Validated', FALSE), ('Validated', 'New', FALSE), ('Validated', 'Terminated', TRUE),
    ('Stopped', 'New', TRUE), ('Stopped', 'Terminated', TRUE),
    ('Failed', 'New', TRUE), ('Failed', 'Terminated', TRUE),
    ('Completed With Errors', 'New', FALSE), ('Completed With Errors', 'Completed', FALSE), ('Completed With Errors', 'Failed', FALSE);

INSERT INTO taskdefinition (task_definition_id, task_name, metadata_key, task_launch_action_data) VALUES
(100, 'PureBatch', 'NO_TITLE_LINE', NULL),
(80, 'PersistEntities', 'ENTITY_ID,ENTITY_TYPE', '<?xml version="1.0" encoding="UTF-8"?>
<TCRMService xmlns="http://www.ibm.com/mdm/schema">
  <RequestControl>
    <requestID><<requestId>></requestID>
    <DWLControl>
      <requesterName><<requesterName>></requesterName>
      <requesterLanguage>100</requesterLanguage>
    </DWLControl>
  </RequestControl>
  <TCRMTx>
    <TCRMTxType>persistEntity</TCRMTxType>
    <TCRMTxObject>PersistEntityRequestBObj</TCRMTxObject>
    <TCRMObject>
      <PersistEntityRequestBObj>
        <EntityId><<ENTITY_ID>></EntityId>
        <EntityType><<ENTITY_TYPE>></EntityType>
        <InstancePK><<INSTANCE_PK>></InstancePK>
      </PersistEntityRequestBObj>
    </TCRMObject>
  </TCRMTx>
</TCRMService>');
