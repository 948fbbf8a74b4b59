package aws_test

search_domain(https) := {"encrypt_at_rest": [{"enabled": true}], "domain_endpoint_options": [{"enforce_https": https}]}

test_plain_http_of_a_search_domain if denies("plain-http", "aws_opensearch_domain", search_domain(false), search_domain(true))

kafka(clients) := {"encryption_info": [{"encryption_in_transit": [{"client_broker": clients, "in_cluster": true}]}]}

test_no_transit_encryption if {
	denies("no-transit-encryption", "aws_msk_cluster", kafka("TLS_PLAINTEXT"), kafka("TLS"))
	denies("no-transit-encryption", "aws_memorydb_cluster", {"tls_enabled": false}, {"tls_enabled": true})
}

certificate(is_default) := {"viewer_certificate": [{"minimum_protocol_version": "TLSv1", "cloudfront_default_certificate": is_default}]}

test_old_tls if {
	advises("old-tls", "aws_lb_listener", {"ssl_policy": "ELBSecurityPolicy-2016-08"}, {"ssl_policy": "ELBSecurityPolicy-TLS-1-2-2017-01"})
	advises("old-tls", "aws_lb_listener", {"ssl_policy": "ELBSecurityPolicy-TLS13-1-0-2021-06"}, {"ssl_policy": null})
	advises("old-tls", "aws_api_gateway_domain_name", {"security_policy": "TLS_1_0"}, {"security_policy": "TLS_1_2"})
	advises("old-tls", "aws_cloudfront_distribution", certificate(false), certificate(true))
}

mount(encryption) := {"volume": [{"efs_volume_configuration": [{"transit_encryption": encryption}]}]}

test_internal_plaintext if {
	advises("internal-plaintext", "aws_elasticache_replication_group", {}, {"transit_encryption_enabled": true})
	advises("internal-plaintext", "aws_ecs_task_definition", mount(""), mount("ENABLED"))
	advises("internal-plaintext", "aws_emr_security_configuration", emr({"EnableInTransitEncryption": false}), emr({"EnableInTransitEncryption": true}))
}
