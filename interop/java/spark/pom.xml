<?xml version="1.0" encoding="UTF-8"?>
<!-- The classpath of the Java files beside this one: Spark SQL. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>bale.interop</groupId><artifactId>parent</artifactId><version>0</version></parent>
  <artifactId>spark</artifactId>
  <packaging>pom</packaging>
  <properties>
    <spark.version>4.3.0</spark.version>
  </properties>
  <dependencies>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-sql_2.13</artifactId><version>${spark.version}</version></dependency>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-avro_2.13</artifactId><version>${spark.version}</version></dependency>
  </dependencies>
</project>
