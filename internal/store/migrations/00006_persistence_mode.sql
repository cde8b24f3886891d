-- +goose Up
-- The new element shares a line, so that a request without it is the same byte for byte.
-- A template that someone has edited is left alone.
UPDATE taskdefinition
SET task_launch_action_data = replace(task_launch_action_data, '</InstancePK>', '</InstancePK><PersistenceMode><<PersistenceMode?>></PersistenceMode>')
WHERE task_definition_id = 80 AND task_launch_action_data = '<?xml version="1.0" encoding="UTF-8"?>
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
</TCRMService>';
